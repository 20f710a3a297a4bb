package crash

import (
	"regexp"
	"slices"

	"github.com/memward/memward/internal/finding"
)

const debuggerTool, abortTool = "gdb", "glibc"

func signals() []rule {
	return []rule{
		is(`^(?:SIG(?:SEGV|BUS)|11|7)$`, finding.WildAccess, "{access} at an invalid address"),
		is(`^6$`, finding.RuntimeError, "the program is stopped by SIGABRT"),
		is(`^SIG(?:INT|TERM|ALRM)$`, finding.Hang, "the program was interrupted here"),
		is(`.+`, finding.RuntimeError, "the program is stopped by $0"),
	}
}

func debuggerDetails() []rule {
	return []rule{
		on(`^Thread \d+ \(`, func(d *draft, _ []string) {
			if len(d.Stack) > 0 || d.format.role&bare == 0 || len(d.Others) > 0 {
				d.collectOther()
			}
		}),
		on(`^(?:r\w\w?|x\d+) +0x[0-9a-f]+`, readRegisters),
		on(`^what\(\): +(.+)`, func(d *draft, m []string) { d.What += ": " + m[1] }),
		on(`si_addr = (0x[0-9a-f]+)`, func(d *draft, m []string) { d.faultAt(hexadecimal(m[1])) }),
	}
}

func debuggerFormats() []format {
	return []format{{
		tool: debuggerTool, keys: []string{"received signal", "terminated with signal", "Received signal"}, role: sequel | echo, details: debuggerDetails(),
		start: classified(`(?:(?:Program|Thread .*) received signal|Program terminated with signal|Received signal) (SIG\w+|\d+)(?:,| at | \(|$)`, finding.RuntimeError, signals()...),
	}}
}

// bareTrace is for frames that come with no heading. What follows may still tell what the error is.
func bareTrace() format {
	return format{
		tool: debuggerTool, role: bare, end: regexp.MustCompile(`SUMMARY: `),
		start: rule{apply: func(d *draft, _ []string) { d.Kind, d.What = finding.RuntimeError, "a stack with no heading" }},
		details: slices.Concat(debuggerDetails(), valgrindFormats()[0].details[:2], []rule{
			on(`freed by thread T\d+`, func(d *draft, m []string) {
				d.Kind, d.What = finding.UseAfterFree, "{access} in freed memory"
				collectFree(d, m)
			}),
			on(`allocated by thread T\d+`, collectAllocation),
		}),
	}
}

// abortFormats are what glibc, the C++ library and other assertions print before abort.
func abortFormats() []format {
	row := func(start rule, keys ...string) format {
		return format{tool: abortTool, keys: keys, start: start, role: preface, details: debuggerDetails()}
	}
	assertion := func(pattern string, place, function, condition int) rule {
		return on(pattern, func(d *draft, m []string) {
			d.Kind, d.What = finding.AssertionFailure, "the assertion '"+m[condition]+"' fails"
			d.placeAt(m[place], m[function])
		})
	}
	return []format{
		row(assertion("(\\S+:\\d+): (.*?):? Assertion [`'‘](.*)['’] failed", 1, 2, 3), "Assertion "),
		row(assertion(`(\S+:\d+): assertion (.*) failed in (\w+)`, 1, 3, 2), "assertion "),
		row(assertion(`(\S+:\d+): ?(\w+)(?:\(\))?: assertion (?:failed:? )?\((.*)\)`, 1, 2, 3), "assertion "),
		row(classified(`((?:double free or corruption|corrupted (?:double-linked list|size vs\.)|(?:malloc|free|realloc|munmap_chunk|malloc_consolidate|mremap_chunk)\(\): `+
			`(?:invalid|double free|corrupted|unaligned|memory corruption|mismatching|unsorted|smallbin|largebin|too many))[^*]*?)(?:: 0x[0-9a-f]+)?(?: \*\*\*)?$`, finding.MemoryCorruption,
			is(`double free (?:detected|or corruption \((?:fasttop|top|!prev))`, finding.DoubleFree, "a block is freed a second time"),
			is(`\(\): invalid pointer`, finding.InvalidFree, "an address that no allocator returned is freed"),
			is(`.+`, finding.MemoryCorruption, "glibc finds the heap damaged: $0")), "(): ", "double free or", "corrupted "),
		row(is(`\*\*\* stack smashing detected`, finding.StackOverflow, "a function's stack guard is overwritten"), "stack smashing"),
		row(is(`\*\*\* buffer overflow detected`, finding.HeapOverflow, "a fortified function is given too small a buffer"), "buffer overflow detected"),
		row(is(`terminate called after throwing an instance of '(.*)'`, finding.RuntimeError, "an exception of type $1 is not caught"), "terminate called"),
	}
}

// OfSignal is the report of a program that a signal has stopped, as a core file tells of it.
func OfSignal(name string, address *uint64, stack Stack, stackPointer uint64) Report {
	d := draft{Report: Report{Tool: debuggerTool, Stack: stack}}
	applyFirst(signals(), &d, name)
	if address != nil && d.Kind == finding.WildAccess {
		if d.faultAt(*address); stackPointer+zeroPage-*address < 2*zeroPage {
			d.Kind, d.What = finding.StackExhaustion, "the stack is exhausted"
		}
	}
	d.conclude()
	d.Tool = "core"
	return d.Report
}
