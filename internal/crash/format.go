package crash

import (
	"regexp"
	"strconv"
	"sync"

	"github.com/memward/memward/internal/finding"
)

// format is one way of writing reports.
type format struct {
	tool string
	// start matches the first line of a report, which has one of the keys. They spare most lines of a log all patterns.
	keys  []string
	start rule
	// end, if set, matches the line after which nothing belongs to the report.
	end *regexp.Regexp
	// details are tried on each line between that is not a frame. The first that matches is applied.
	details []rule
	role    role
}

// role says how a heading stands to the one before or after it, since one failure often prints several.
type role uint8

const (
	// A preface has no stack of its own, and names the error of the report that follows at once.
	preface role = 1 << iota
	// A sequel adds to a report that has no stack yet.
	sequel
	// An echo is dropped if it shows the same failure as the report before.
	echo
	// A bare report has no heading, and the next stack is another report.
	bare
)

// rule is what a line that matches a pattern adds to a report. Match holds the pattern's groups, from 1.
type rule struct {
	pattern *regexp.Regexp
	apply   func(d *draft, match []string)
}

func on(pattern string, apply func(d *draft, match []string)) rule {
	return rule{regexp.MustCompile(pattern), apply}
}

// is gives a rule that names the error. What may use the pattern's groups, and {access} and {object}.
func is(pattern string, kind finding.Kind, what string) rule {
	r := rule{pattern: regexp.MustCompile(pattern)}
	r.apply = func(d *draft, m []string) {
		d.Kind, d.What = kind, string(r.pattern.ExpandString(nil, what, m[0], r.pattern.FindStringSubmatchIndex(m[0])))
	}
	return r
}

// applyFirst reports whether any rule matches.
func applyFirst(rules []rule, d *draft, text string) bool {
	for _, r := range rules {
		if match := r.pattern.FindStringSubmatch(text); match != nil {
			r.apply(d, match)
			return true
		}
	}
	return false
}

// classified gives a start whose first group is looked up in a table of errors.
func classified(pattern string, otherwise finding.Kind, errors ...rule) rule {
	return on(pattern, func(d *draft, m []string) {
		d.Kind, d.What = otherwise, m[1]
		applyFirst(errors, d, m[1])
	})
}

// table is formats, with the keys that start with each pair of bytes.
type table struct {
	formats []format
	byPair  [1 << 16]uint8
	keys    [][]key
	// trace, if set, is for frames that come with no heading.
	trace, kernelTrace *format
}

type key struct {
	text   string
	format int
}

func newTable(formats ...format) *table {
	t := &table{formats: formats, keys: make([][]key, 1)}
	for i, f := range formats {
		for _, text := range f.keys {
			list := &t.byPair[int(text[0])<<8|int(text[1])]
			if *list == 0 {
				*list, t.keys = uint8(len(t.keys)), append(t.keys, nil)
			}
			t.keys[*list] = append(t.keys[*list], key{text, i})
		}
	}
	return t
}

// candidates has a bit for each format whose key is in a line.
func candidates[Text string | []byte](t *table, line Text) (set uint64) {
	for at := 0; at+1 < len(line); at++ {
		for _, k := range t.keys[t.byPair[int(line[at])<<8|int(line[at+1])]] {
			if len(line)-at >= len(k.text) && string(line[at:at+len(k.text)]) == k.text {
				set |= 1 << k.format
			}
		}
	}
	return set
}

// The tables are built on first use, so that commands which read no report start fast. An earlier format wins.
var (
	sanitizers = sync.OnceValue(func() *table { return newTable(sanitizerFormats()...) })
	everything = sync.OnceValue(func() *table {
		formats := kernelFormats()
		for _, more := range [][]format{sanitizerFormats(), fuzzingFormats(), valgrindFormats(), debuggerFormats(), abortFormats()} {
			formats = append(formats, more...)
		}
		t := newTable(formats...)
		t.trace, t.kernelTrace = new(bareTrace()), new(bareKernelTrace())
		return t
	})
)

// Known names the formats that [Scan] reads.
const Known = "ASan, LSan, MSan, TSan, UBSan, Valgrind (text or XML), gdb, glibc aborts and assertions, libFuzzer, " +
	"and Linux (Oops, general protection fault, BUG, WARNING, panic, KASAN, KFENCE, slub_debug, kmemleak, refcount, hung task, RCU stall)"

// number is 0 for what does not fit: no real line, size or count is as large.
func number(digits string) int64 {
	n, err := strconv.ParseUint(digits, 10, 48)
	if err != nil {
		return 0
	}
	return int64(n)
}

func hexadecimal(digits string) uint64 {
	if len(digits) > 2 && digits[1] == 'x' {
		digits = digits[2:]
	}
	n, _ := strconv.ParseUint(digits, 16, 64) // too many digits give the largest number, and "(null)" gives 0
	return n
}
