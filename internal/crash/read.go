package crash

import (
	"bufio"
	"bytes"
	"io"
	"math/bits"
	"slices"
	"strings"
)

const (
	// longestLine is where a line is cut. C++ names run to a few thousand bytes.
	longestLine = 64 << 10
	// A report ends after so many lines that mean nothing, and sooner if it has no stack yet.
	longestSilence, longestWait = 150, 40
	// A preface is at most so many lines above its report.
	longestPreface = 12
	// mostDrafts is how many CPUs, threads or processes may be writing at once.
	mostDrafts = 64
)

// reader goes through a log line by line.
type reader struct {
	*table
	visit func(Report)
	// drafts has the one that was last written to at its end.
	drafts []*draft
	// last is the latest report, and lastAt the line at which it ended.
	last           *Report
	number, lastAt int
	process        string
	// unfinished had a key, but started no report. It may have been wrapped.
	unfinished string
	xml        xmlBlock
}

// Read returns the sanitizers' reports in a log, and passes over everything else. With an error, it returns those before it.
func Read(log io.Reader) (reports []Report, err error) {
	r := reader{table: sanitizers(), visit: func(report Report) { reports = append(reports, report) }}
	err = r.read(log)
	slices.SortStableFunc(reports, func(a, b Report) int { return a.Line - b.Line })
	return reports, err
}

// Scan visits the reports of every [Known] format in a log, as each ends. Its memory does not grow with the log.
func Scan(log io.Reader, visit func(Report)) error {
	r := reader{table: everything(), visit: visit}
	return r.read(log)
}

func (r *reader) read(log io.Reader) error {
	const usualLine = 4 << 10
	lines, isCut := bufio.NewScanner(log), false
	lines.Buffer(make([]byte, usualLine), 2*longestLine)
	lines.Split(func(data []byte, isLast bool) (advance int, line []byte, err error) {
		if advance, line, err = bufio.ScanLines(data, isLast); advance == 0 && len(data) >= longestLine {
			advance, line = len(data), data
		}
		if advance > 0 && isCut {
			line = nil
		}
		if advance > 0 {
			isCut = data[advance-1] != '\n'
		}
		return advance, line, err
	})
	for lines.Scan() {
		r.number++
		if line := lines.Bytes(); len(r.drafts) > 0 || r.unfinished != "" || r.xml.isOpen() || r.mayStart(line) {
			for part := range strings.SplitSeq(unescape(string(line)), "\n") {
				r.take(part)
			}
		}
	}
	r.xml.flush(r)
	r.finishIf(func(*draft) bool { return true })
	return lines.Err()
}

func (r *reader) mayStart(line []byte) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	hasLine := func(suffix string) bool {
		_, rest, _ := bytes.Cut(line, []byte(suffix))
		rest = bytes.TrimLeft(rest, "cpx")
		return len(rest) > 1 && rest[0] == ':' && isDigit(rest[1])
	}
	_, number, _ := bytes.Cut(line, []byte("#"))
	isFrame := len(number) > 0 && isDigit(number[0]) || has("0x") && (has("+0x") || has("[0x") || has(" in ") || has("at 0x") || has("by 0x")) || has("[<") || hasLine(".c") || hasLine(".h")
	return candidates(r.table, line) != 0 || has("==") || r.trace != nil && (isFrame || has("<error>") || has("<fatal_signal>"))
}

func (r *reader) take(raw string) {
	text, origin := withoutPrefix(raw)
	if origin.process != "" {
		r.process = origin.process
	}
	if r.trace != nil && r.xml.take(r, text) {
		return
	}
	r.finishIf(func(d *draft) bool {
		return r.number-d.heardAt > longestSilence || !d.hasTrace && r.number-d.heardAt > longestWait
	})
	d := r.draftOf(origin)
	f, isFrame := readFrame(text, d != nil && d.isTitled)
	if !isFrame && d != nil && d.format.end != nil && d.format.end.MatchString(text) {
		r.finishIf(func(other *draft) bool { return other == d })
		return
	}
	// A wrapped frame may quote a heading among its arguments, and a report's last line may repeat it.
	isArgument := d != nil && d.isAfterFrame && strings.Contains(text, `"`)
	if !isFrame && !isArgument && (strings.HasPrefix(text, "---[ end") || strings.HasPrefix(text, "SUMMARY: ") || r.start(text, origin, d)) {
		return
	}
	if !isFrame && d != nil && d.addLine(text, r.number) {
		return
	}
	if !isFrame {
		f, isFrame = findFrame(text, d != nil && d.isTitled)
	}
	if isFrame {
		r.addFrame(d, f, origin)
	}
}

func (r *reader) addFrame(d *draft, f frame, from origin) {
	if d != nil && (d.format.role&bare != 0 && d.isNewTrace(f) || d.isForeign(f)) {
		r.finishIf(func(other *draft) bool { return other == d })
		d = nil
	}
	if d == nil && r.trace != nil && f.isCertain {
		if d = r.open(r.trace, "", from); f.isKernel() {
			d.format, d.Tool = r.kernelTrace, r.kernelTrace.tool
		}
		d.format.start.apply(d, nil)
	}
	if d != nil {
		d.addFrame(f, r.number)
	}
}

// draftOf gives the report that a line belongs to. A line that says nothing of its writer is the latest one's.
func (r *reader) draftOf(from origin) *draft {
	for at, d := range slices.Backward(r.drafts) {
		if from.agrees(d.origin) {
			r.drafts = append(slices.Delete(r.drafts, at, at+1), d)
			return d
		}
	}
	return nil
}

// start reports whether a line is a heading.
func (r *reader) start(text string, from origin, d *draft) bool {
	before, set := r.unfinished, candidates(r.table, text)
	if r.unfinished = ""; strings.Contains(text, leaksFollow) {
		r.finishIf(func(other *draft) bool { return other == d })
		return true
	}
	if r.startWith(set, text, from, d) || before != "" && text != "" && r.startWith(candidates(r.table, before), before+" "+text, from, d) {
		return true
	}
	if set != 0 {
		r.unfinished = text
	}
	return false
}

func (r *reader) startWith(set uint64, text string, from origin, d *draft) bool {
	for ; set != 0; set &= set - 1 {
		f := &r.formats[bits.TrailingZeros64(set)]
		match := f.start.pattern.FindStringSubmatch(text)
		switch {
		// A program counter starts a report only where none of the kernel's is open.
		case match == nil, f.role&bare != 0 && d != nil && d.format.tool == kernelTool:
			continue
		case d != nil && d.takesIn(f, r.number):
			d.continueAs(f, match, r.number)
		default:
			next := r.open(f, text, from)
			f.start.apply(next, match)
			if d != nil {
				next.overtake(d)
				r.finishIf(func(other *draft) bool { return other == d })
			}
			if r.number-r.lastAt <= longestSilence {
				next.earlier = r.last
			}
		}
		return true
	}
	return false
}

func (r *reader) open(f *format, heading string, from origin) *draft {
	if len(r.drafts) >= mostDrafts {
		oldest := r.drafts[0]
		r.finishIf(func(d *draft) bool { return d == oldest })
	}
	d := &draft{Report: Report{Tool: f.tool, Process: r.process, Heading: heading, Line: r.number}, format: f, origin: from, heardAt: r.number, headedAt: r.number}
	d.open = &d.Stack
	r.drafts = append(r.drafts, d)
	return d
}

func (r *reader) finishIf(isOver func(*draft) bool) {
	r.drafts = slices.DeleteFunc(r.drafts, func(d *draft) bool {
		if !isOver(d) {
			return false
		}
		for _, other := range append(d.overtaken, d) {
			r.emit(other)
		}
		return true
	})
}

func (r *reader) emit(d *draft) {
	d.conclude()
	const fewestBareFrames = 2
	isTooShort := d.format.role&bare != 0 && len(d.Stack) < fewestBareFrames && d.Heading == ""
	if r.lastAt = d.heardAt; !d.isVoid && !isTooShort && (d.format.role&echo == 0 || !d.repeats()) {
		r.last = new(d.Report)
		r.visit(d.Report)
	}
}

// IsReportLine reports whether a line looks like a tool's, and not like a person's.
func IsReportLine(line string) bool {
	text, from := withoutPrefix(unescape(line))
	_, isFrame := readFrame(text, false)
	return isFrame || from != origin{} || strings.HasPrefix(strings.TrimSpace(line), "[") && text != strings.TrimSpace(line) || strings.Contains(text, "0x") ||
		strings.Contains(text, "ffff") || strings.Contains(text, "00000000") || strings.HasPrefix(text, "=====") || strings.HasPrefix(text, "SUMMARY: ")
}
