package crash

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/memward/memward/internal/finding"
)

// leaksFollow heads a list of leaks, each of which is a report.
const leaksFollow = "LeakSanitizer: detected memory leaks"

func sanitizerFormats() []format {
	summary := regexp.MustCompile(`SUMMARY: `)
	return []format{addressSanitizer(), {
		tool: "lsan", keys: []string{"irect leak of"}, end: summary,
		start: on(`(Direct|Indirect) leak of (\d+) byte(?:\(s\)|s)?(?: in (\d+))?`, func(d *draft, m []string) {
			d.Kind, d.What = finding.Leak, neverFreed
			d.Indirect, d.Bytes, d.Blocks = m[1] == "Indirect", number(m[2]), number(m[3])
		}),
	}, {
		tool: "msan", keys: []string{"MemorySanitizer"}, end: summary,
		start:   is(`WARNING: MemorySanitizer: use-of-uninitialized-value`, finding.UninitializedRead, uninitialised),
		details: []rule{on(`Uninitialized value was created by`, collectAllocation), on(`Uninitialized value was stored to`, collectOther)},
	}, {
		tool: "ubsan", keys: []string{"runtime error:"}, end: summary,
		start: on(`(\S*): runtime error: (.+)`, func(d *draft, m []string) {
			d.Kind, d.What, d.Stack = finding.RuntimeError, m[2], nil
			d.placeAt(m[1], "")
		}),
	}}
}

const (
	neverFreed    = "memory allocated here is never freed"
	uninitialised = "an uninitialised value is used"
)

func collectAllocation(d *draft, _ []string) { d.collect(&d.Allocated) }

func collectFree(d *draft, _ []string) { d.collect(&d.Freed) }

func collectOther(d *draft, _ []string) { d.collectOther() }

func setAccess(d *draft, m []string) { d.Access, d.Size = strings.ToLower(m[1]), number(m[2]) }

// placeAt gives a report the place in its heading, until a stack takes over.
func (d *draft) placeAt(place, function string) {
	f := frame{Location: finding.Location{Function: bareName(function)}}
	if f.setPlace(place); f.Line > 0 && len(d.Stack) == 0 {
		d.Stack = Stack{f.Location}
	}
}

var registerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b([RrEe][A-Za-z0-9]{1,2}|CR2|x\d\d?|sp)(?: *[:=] *| +0x)(?:[0-9a-f]{4}:)?((?:0x)?[0-9a-f]+)\b`)
})

func readRegisters(d *draft, m []string) {
	for _, register := range registerPattern().FindAllStringSubmatch(m[0], -1) {
		d.setRegister(register[1], register[2])
	}
}

// fuzzingFormats are those of the sanitizers' family that only [Scan] reads.
func fuzzingFormats() []format {
	summary := regexp.MustCompile(`SUMMARY: `)
	return []format{{
		tool: "tsan", keys: []string{"ThreadSanitizer"}, end: summary,
		start: classified(`WARNING: ThreadSanitizer: (.*?)(?: \(pid=\d+\))?$`, finding.RuntimeError,
			is(`^data race`, finding.DataRace, "{access} races with another thread{object}"),
			is(`^heap-use-after-free`, finding.UseAfterFree, "{access} in freed memory"),
			is(`^lock-order-inversion`, finding.Deadlock, "locks are taken in both orders"),
			is(`^double lock`, finding.Deadlock, "a mutex is locked twice")),
		details: []rule{
			on(`Previous (?:atomic )?(?:write|read) of size`, func(d *draft, _ []string) {
				if d.collectOther(); d.Kind == finding.UseAfterFree {
					d.collect(&d.Freed)
				}
			}),
			on(`(?i)(read|write) of size (\d+) at`, setAccess),
			on(`Location is heap block`, collectAllocation),
			on(`Location is global '([^']*)'`, func(d *draft, m []string) { d.Object = "in '" + m[1] + "'" }),
		},
	}, {
		tool: "libfuzzer", keys: []string{"libFuzzer:"}, end: summary,
		start: classified(`ERROR: libFuzzer: (.+)`, finding.RuntimeError,
			is(`^timeout after (\d+)`, finding.Hang, "the program is still running after $1 s"),
			is(`^out-of-memory \((.*)\)`, finding.OutOfMemory, "the program passes its memory limit ($1)"),
			is(`^deadly signal`, finding.RuntimeError, "the program is stopped by a signal")),
	}, {
		tool: "sanitizer", keys: []string{"CHECK failed"}, end: summary, role: sequel | echo,
		start: on(`(\w+Sanitizer)?:? CHECK failed: (\S+)`, func(d *draft, m []string) {
			d.Kind, d.What = finding.RuntimeError, cmp.Or(m[1], "a sanitizer")+" fails a check of its own, at "+m[2]
			d.isVoid = m[1] == "" && !strings.Contains(m[2], "san")
		}),
	}}
}
