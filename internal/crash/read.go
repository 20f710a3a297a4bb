package crash

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

const (
	// longestLine is where a line is cut. C++ names run to a few thousand bytes.
	longestLine = 64 << 10
	// deepestStack is ASan's own limit.
	deepestStack = 256
)

// draft is a report that is being read.
type draft struct {
	Report
	format *format
	// open receives the frames that come next. It is nil between stacks.
	open *Stack
}

// collect sends the next frames to a stack, unless it has been read already.
func (d *draft) collect(stack *Stack) {
	if d.open = stack; len(*stack) > 0 {
		d.open = nil
	}
}

func (d *draft) add(line string) {
	if frame, ok := parseFrame(line); ok {
		if d.open != nil && len(*d.open) < deepestStack {
			*d.open = append(*d.open, frame)
		}
		return
	}
	// The program's own output may come between frames, so only a blank line or a title ends a stack.
	if d.open != nil && (line == "" && len(*d.open) > 0 || line == "<empty stack>" || strings.HasSuffix(line, " here:")) {
		d.open = nil
	}
	for _, detail := range d.format.details {
		if match := detail.pattern.FindStringSubmatch(line); match != nil {
			detail.apply(d, match)
			return
		}
	}
}

// reader goes through a log line by line.
type reader struct {
	reports []Report
	current *draft
	process string
}

// Read returns the reports in a log, and passes over everything else. With an error, it returns those before it.
func Read(log io.Reader) ([]Report, error) {
	var r reader
	lines := bufio.NewReaderSize(log, longestLine)
	for continues := false; ; {
		line, isPrefix, err := lines.ReadLine()
		if err != nil {
			r.finish()
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return r.reports, err
		}
		if !continues {
			r.take(strings.TrimSpace(WithoutColour(strings.ToValidUTF8(string(line), "?"))))
		}
		continues = isPrefix
	}
}

func (r *reader) take(line string) {
	if rest, marked := strings.CutPrefix(line, "=="); marked {
		if process, text, closed := strings.Cut(rest, "=="); closed && process != "" {
			r.process, line = process, text
		}
	}
	if strings.Contains(line, leaksFollow) {
		r.finish()
		return
	}
	known := formats()
	for i, f := range known {
		if match := f.start.pattern.FindStringSubmatch(line); match != nil {
			r.finish()
			r.current = &draft{Report: Report{Tool: f.tool, Process: r.process, Heading: line}, format: &known[i]}
			r.current.collect(&r.current.Stack)
			f.start.apply(r.current, match)
			return
		}
	}
	switch {
	case r.current == nil:
	case r.current.format.end.MatchString(line):
		r.finish()
	default:
		r.current.add(line)
	}
}

func (r *reader) finish() {
	if r.current != nil {
		r.reports, r.current = append(r.reports, r.current.Report), nil
	}
}

// WithoutColour removes the escape sequences that colour text.
func WithoutColour(text string) string {
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, "\x1b[")
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		text = strings.TrimPrefix(strings.TrimLeft(after, "0123456789;"), "m")
	}
}
