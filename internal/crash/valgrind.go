package crash

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/memward/memward/internal/finding"
)

func valgrindFormats() []format {
	end, details := regexp.MustCompile(`^(?:HEAP|LEAK|ERROR) SUMMARY`), []rule{
		on(`is ([\d,]+) bytes (inside|after|before) an? (?:recently re-allocated |unallocated )?block of size ([\d,]+) (free'd|alloc'd|in arena)`, describeBlock),
		on(`Block was alloc'd at|Uninitialised value was created by`, collectAllocation),
		on(`(?:Address|region at address|mapped region at address) (0x\w+)`, func(d *draft, m []string) { d.faultAt(hexadecimal(m[1])) }),
		is(`Stack overflow in thread`, finding.StackExhaustion, "the stack is exhausted"),
	}
	row := func(start rule, keys ...string) format {
		return format{tool: "valgrind", keys: keys, start: start, end: end, details: details}
	}
	signal := row(classified(`Process terminating with default action of signal \d+ \((\w+)\)`, finding.RuntimeError, signals()...), "Process terminating")
	signal.role = echo
	return []format{
		row(on(`Invalid (read|write) of size (\d+)`, func(d *draft, m []string) {
			d.Kind, d.What = finding.WildAccess, "{access} at an invalid address"
			setAccess(d, m)
		}), "Invalid read", "Invalid write"),
		row(is(`Invalid free\(\)`, finding.InvalidFree, "an address that no allocator returned is freed{object}"), "Invalid free"),
		row(is(`Mismatched (?:free\(\)|new/delete)`, finding.MismatchedFree, "a block is released by a function of another family"), "Mismatched "),
		row(is(`Conditional jump or move depends on|Use of uninitialised value`, finding.UninitializedRead, uninitialised), "Conditional jump", "Use of uninit"),
		row(is(`Syscall param (\S+) (?:points to|contains) uninitialised`, finding.UninitializedRead, "uninitialised bytes are passed as $1"), "Syscall param"),
		row(is(`Syscall param (\S+) points to unaddressable`, finding.WildAccess, "an invalid address is passed as $1"), "Syscall param"),
		row(is(`Source and destination overlap in (\w+)`, finding.OverlappingCopy, "the source and destination of $1 overlap"), "destination overlap"),
		row(is(`Jump to the invalid address`, finding.WildAccess, "a call to an invalid address"), "Jump to the"),
		row(is(`of function (\w+) has a fishy`, finding.BadAllocation, "$1 is given a negative size"), "has a fishy"),
		row(is(`Possible data race during (read|write)`, finding.DataRace, "a $1 races with another thread"), "Possible data race"),
		row(on(`([\d,]+)(?: \([^)]*\))? bytes in ([\d,]+) blocks are (definitely lost|indirectly lost|possibly lost|still reachable)`, func(d *draft, m []string) {
			d.Kind, d.What, d.Indirect = finding.Leak, neverFreed, m[3] == "indirectly lost"
			if d.Bytes, d.Blocks = grouped(m[1]), grouped(m[2]); m[3] != "definitely lost" && !d.Indirect {
				d.Note = "Valgrind calls it " + m[3]
			}
		}), "bytes in"),
		signal,
	}
}

func grouped(digits string) int64 { return number(strings.ReplaceAll(digits, ",", "")) }

func describeBlock(d *draft, m []string) {
	describeObject(d, []string{m[0], strings.ReplaceAll(m[1], ",", ""), m[2], strings.ReplaceAll(m[3], ",", ""), ""})
	isFreed := m[4] == "free'd"
	if d.collect(&d.Allocated); isFreed {
		d.collect(&d.Freed)
	}
	switch {
	case d.Kind == finding.InvalidFree && isFreed:
		d.Kind, d.What = finding.DoubleFree, "a block is freed a second time"
	// The heading may have been left out.
	case d.Kind != finding.WildAccess && d.Kind != finding.RuntimeError:
	case isFreed && m[2] == "inside":
		d.Kind, d.What = finding.UseAfterFree, "{access} in freed memory{object}"
	default:
		d.Kind, d.What = finding.HeapOverflow, "{access} out of bounds{object}"
	}
}

// xmlBlock gathers one error of Valgrind's XML, and reads it as the text that it stands for. Two runs' files may be in
// one log, and either may be cut off, so the log is not parsed as a whole.
type xmlBlock struct{ strings.Builder }

func (b *xmlBlock) isOpen() bool { return b.Len() > 0 }

// take reports whether a line was part of an error.
func (b *xmlBlock) take(r *reader, text string) bool {
	const longest = 1 << 20
	if !b.isOpen() && !strings.HasPrefix(text, "<error>") && !strings.HasPrefix(text, "<fatal_signal>") {
		return false
	}
	isTag := text == "" || text[0] == '<'
	if isTag {
		b.WriteString(text)
	}
	if !isTag || strings.Contains(text, "</error>") || strings.Contains(text, "</fatal_signal>") || b.Len() > longest {
		b.flush(r)
	}
	return isTag
}

func (b *xmlBlock) flush(r *reader) {
	elements, verb := xml.NewDecoder(strings.NewReader(b.String())), "at"
	b.Reset()
	for token, err := elements.Token(); err == nil; token, err = elements.Token() {
		start, _ := token.(xml.StartElement)
		var e struct {
			Text string `xml:",chardata"`
			IP   string `xml:"ip"`
			Obj  string `xml:"obj"`
			Fn   string `xml:"fn"`
			Dir  string `xml:"dir"`
			File string `xml:"file"`
			Line string `xml:"line"`
		}
		wording := map[string]string{
			"what": "%s", "text": "%s", "auxwhat": "%s", "siaddr": "Address %s", "signame": "Process terminating with default action of signal 0 (%s)", "frame": "%s",
		}[start.Name.Local]
		if start.Name.Local == "stack" {
			verb = "at"
		}
		if wording == "" || elements.DecodeElement(&e, &start) != nil {
			continue
		}
		if place := "in " + e.Obj; e.IP != "" {
			if e.File != "" {
				place = filepath.Join(e.Dir, e.File) + ":" + e.Line
			}
			e.Text, verb = fmt.Sprintf("%s %s: %s (%s)", verb, e.IP, cmp.Or(e.Fn, "???"), place), "by"
		}
		r.take(strings.TrimLeft(fmt.Sprintf(wording, e.Text), "<"))
	}
}
