package crash

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

const (
	kernelTool = "linux"
	// place is a function and an offset, as the kernel prints it.
	place = `[\w.]+\+0x[0-9a-f]+/0x[0-9a-f]+.*`
)

func kernelFormats() []format {
	end, details := regexp.MustCompile(`---\[ end |^={40,}$`), kernelDetails()
	row := func(role role, start rule, keys ...string) format {
		return format{tool: kernelTool, keys: keys, start: start, end: end, details: details, role: role}
	}
	named := func(tool string, f format) format {
		inner := f.start.apply
		f.start.apply = func(d *draft, m []string) { d.Tool = tool; inner(d, m) }
		return f
	}
	return []format{
		named("kasan", row(0, located(classified(`BUG: (?:KASAN|KASan|KMSAN): (.+?)(?: in (`+place+`)| in(?: .*)?| on address.*)?$`, finding.WildAccess, sanitizedErrors()...)), "BUG: KAS", "BUG: KMSAN")),
		named("kfence", row(0, located(classified(`BUG: KFENCE: (.+?)(?: in (`+place+`))?$`, finding.MemoryCorruption, sanitizedErrors()...)), "BUG: KFENCE")),
		row(0, is(`BUG: KCSAN: data-race`, finding.DataRace, "{access} races with another thread"), "BUG: KCSAN"),
		named("slub_debug", row(0, classified(`BUG \S+ \((?:Not tainted|Tainted: [^)]*)\): (.+)`, finding.MemoryCorruption, slabErrors()...), "BUG ")),
		named("slub_debug", row(preface, classified(`\[((?:\w+ )*(?:overwritten|corrupt))\] 0x`, finding.MemoryCorruption, slabErrors()...), "overwritten]")),
		named("kmemleak", row(0, on(`unreferenced object (?:\(percpu\) )?0x\w+ \(size (\d+)`, func(d *draft, m []string) {
			d.Kind, d.What, d.Bytes, d.Blocks = finding.Leak, neverFreed, number(m[1]), 1
		}), "unreferenced object")),
		row(0, faulting(`(?:BUG: kernel|[Uu]nable to handle kernel) NULL pointer(?:.*? ((?:0x)?[0-9a-f]{8,})\b)?`, finding.NullDeref, "{access} through a null pointer"), "NULL pointer"),
		row(0, faulting(`[Uu]nable to handle (?:page fault|kernel paging request|kernel (?:access|write|read|execute)|kernel data access)(?:.*? ((?:0x)?[0-9a-f]{8,})\b)?`,
			finding.WildAccess, "{access} at an invalid address"), "nable to handle"),
		row(sequel, faulting(`general protection fault(?:, (?:probably|maybe) for(?: non-canonical)? address(?: (0x[0-9a-f]+))?|: [0-9a-f]{4})`,
			finding.WildAccess, "a general protection fault"), "general protection"),
		row(preface, is(`refcount_t:? (.*?)\.?$`, finding.RefcountError, "a reference count is wrong: $1"), "refcount_t: ", "refcount_t overflow"),
		row(preface, is(`(list_(?:add|del)) (?:corruption|double add)`, finding.MemoryCorruption, "$1 finds a list damaged"), "list_add ", "list_del "),
		row(preface, is(`usercopy: [Kk]ernel memory (\w+) attempt|memcpy: detected (?:field-spanning|buffer overflow)|detected buffer overflow in`, finding.HeapOverflow, "a copy goes past its object"), "usercopy: ", "detected "),
		row(preface, is(`((?:ASSERT(?:ION)?|VERIFY)\w*\(.*\)) failed`, finding.AssertionFailure, "$1 fails"), "ASSERT", "VERIFY"),
		row(0, located(is(`WARNING:(?: CPU: \d+(?: UID: \d+)? PID: \d+)? at (\S+:\d+)(?: (`+place+`))?`, finding.KernelWarning, "the kernel warns at $1")), "WARNING: "),
		row(0, located(is(`WARNING: (\S+:\d+) at (`+place+`)`, finding.KernelWarning, "the kernel warns at $1")), "WARNING: "),
		row(0, is(`[kK]ernel BUG at (\S+:\d+)`, finding.AssertionFailure, "BUG at $1"), "ernel BUG at"),
		row(sequel, is(`\) LBUG$|\bPANIC at \S+:\d+|\bPANIC: `, finding.AssertionFailure, "a module finds an impossible state"), "LBUG", "PANIC"),
		row(0, is(`INFO: task (\S+?)(?::\d+)? blocked for more than`, finding.Hang, "a task is blocked here for too long"), "INFO: task"),
		row(0, is(`INFO: rcu\w* (?:self-)?detected (?:expedited )?stall`, finding.Hang, "a CPU stalls RCU here"), "INFO: rcu"),
		row(0, is(`BUG: soft lockup|[Ww]atchdog detected (?:hard )?LOCKUP`, finding.Hang, "a CPU is stuck here"), "soft lockup", "LOCKUP"),
		row(0, is(`(?:WARNING|INFO): (possible (?:circular|recursive|irq) lock\w*[\w ]*? detected|inconsistent lock state)`, finding.Deadlock, "$1"), "possible ", "inconsistent lock"),
		row(0, is(`UBSAN: (?:array-index-out-of-bounds)`, finding.HeapOverflow, "an index is out of its array's bounds"), "UBSAN: "),
		row(0, is(`UBSAN: ([\w -]+) in `, finding.RuntimeError, "undefined behaviour: $1"), "UBSAN: "),
		row(0, is(`BUG: (?:TASK )?stack guard page was hit`, finding.StackExhaustion, "the stack is exhausted"), "stack guard"),
		row(0, is(`(?:BUG|WARNING|INFO): (sleeping function called from invalid context|scheduling while atomic|spinlock [a-z ]+? on|suspicious RCU usage|Bad (?:page|rss)[\w -]*? (?:state|map)|`+
			`using \w+\(\) in preemptible|workqueue (?:leaked|lockup)|bad unlock balance|held lock freed|lock held when|trying to register non-static key|Dentry)`, finding.KernelWarning, "$1"), "BUG: ", "WARNING: ", "INFO: "),
		row(sequel, is(`\b(Oops|invalid opcode|divide error|stack segment|double fault|Internal error: [\w -]+): (?:[\w -]+: )?[0-9a-f]+ ?\[#\d+\]`, finding.KernelPanic, "the kernel stops: $1"), "[#"),
		row(echo|bare, on(`^(?:[RE]?IP|pc|PC is at) ?:? +(?:(0010):)? ?(.*\+0x.*)`, func(d *draft, m []string) {
			d.Kind, d.What = finding.RuntimeError, "a stack with no heading"
			readProgramCounter(d, m)
		}), "IP: ", "RIP ", "pc :", "PC is at"),
		row(sequel|echo, is(`Kernel panic - not syncing: (.*(?:Fatal exception|panic_on_|hung_task|softlockup|LOCKUP|LBUG|RCU Stall|Attempted to kill).*)`, finding.KernelPanic, "the kernel panics: $1"), "Kernel panic"),
		row(0, classified(`Kernel panic - not syncing: (.+)`, finding.KernelPanic,
			is(`stack-protector`, finding.StackOverflow, "a function's stack guard is overwritten"),
			is(`.+`, finding.KernelPanic, "the kernel panics: $0")), "Kernel panic"),
	}
}

// faulting gives a start whose first group, if any, is the address.
func faulting(pattern string, kind finding.Kind, what string) rule {
	return on(pattern, func(d *draft, m []string) {
		if d.Kind, d.What = kind, what; m[1] != "" {
			d.faultAt(hexadecimal(m[1]))
		}
	})
}

// located gives a start whose second group, if any, is the first frame.
func located(start rule) rule {
	return rule{start.pattern, func(d *draft, m []string) {
		start.apply(d, m)
		if f, isFrame := readFrame(m[2], false); isFrame && len(d.Stack) == 0 {
			if strings.Contains(m[1], ":") {
				f.setPlace(m[1])
			}
			d.Stack = Stack{f.Location}
		}
	}}
}

func sanitizedErrors() []rule {
	return []rule{
		is(`double-free`, finding.DoubleFree, "a block is freed a second time"),
		is(`invalid.free`, finding.InvalidFree, "an address that no allocator returned is freed"),
		is(`use.after.scope`, finding.UseAfterReturn, "{access} in a scope that has ended"),
		is(`use.after.free`, finding.UseAfterFree, "{access} in freed memory{object}"),
		is(`(?:stack|alloca)-out-of-bounds`, finding.StackOverflow, "{access} out of bounds{object}"),
		is(`global-out-of-bounds`, finding.GlobalOverflow, "{access} out of bounds{object}"),
		is(`out.of.bounds`, finding.HeapOverflow, "{access} out of bounds{object}"),
		is(`null-ptr-deref`, finding.NullDeref, "{access} through a null pointer"),
		is(`uninit-value|infoleak`, finding.UninitializedRead, uninitialised),
		is(`memory corruption`, finding.HeapOverflow, "the bytes beside a block were overwritten, which is noticed as it is freed"),
		is(`access|invalid`, finding.WildAccess, "{access} at an invalid address"),
	}
}

func slabErrors() []rule {
	return []rule{
		is(`(?i)already free`, finding.DoubleFree, "a block is freed a second time"),
		is(`(?i)redzone`, finding.HeapOverflow, "the bytes beside a block were overwritten, which is noticed here"),
		is(`(?i)poison`, finding.UseAfterFree, "a freed block was written to, which is noticed here"),
		is(`(?i)invalid object pointer`, finding.InvalidFree, "an address that no allocator returned is freed"),
		is(`(?i)objects remaining`, finding.Leak, "a cache is destroyed while it has objects"),
	}
}

func kernelDetails() []rule {
	tracked := func(d *draft, stack *Stack, caller string) {
		d.collect(stack)
		// slub names the caller of the allocator, which its stack may lack.
		if f, isFrame := readFrame(caller, false); isFrame && d.open != nil {
			*d.open = Stack{f.Location}
		}
	}
	return []rule{
		on(`^(?:[RE]?IP|NIP|pc|epc|PC is at) ?:? +(?:(00\d\d):)? ?(.*)`, readProgramCounter),
		on(`(?i)^(?:\S+ ?)?(?:all trace|call ?trace|backtrace|stack backtrace|stack trace)(?: \w+| \(crc \w+\))?:?$`, startKernelTrace),
		on(`^(?:INFO: )?[Aa]llocated (?:by task|in (`+place+`?) age)`, func(d *draft, m []string) { tracked(d, &d.Allocated, m[1]) }),
		on(`^(?:INFO: )?[Ff]reed (?:by task|in (`+place+`?) age)`, func(d *draft, m []string) { tracked(d, &d.Freed, m[1]) }),
		on(`^(?:Last potentially|Second to last|page last |Uninit was |-> #\d)`, collectOther),
		on(`(?i)^(?:(?:use-after-free|out-of-bounds|invalid) )?(read|write) (?:of size (\d+)|at 0x)`, setAccess),
		on(`^#PF: \w+ (read|write)()`, setAccess),
		on(`located (\d+) bytes (inside of|to the right of|to the left of) (?:allocated |freed )?(\d+)-byte region()`, describeObject),
		on(`^KASAN: null-ptr-deref in range \[(0x\w+)`, func(d *draft, m []string) { d.faultAt(hexadecimal(m[1])) }),
		on(`^(?:R[A-Z0-9]{2}|E[A-Z]{2}|CR2|x\d\d? ?|sp ): [0-9a-f]{4}.*`, readRegisters),
		on(`(?:Not tainted|Tainted:).*? (\d+\.\d+\.\d+\S*)`, func(d *draft, m []string) { d.Kernel = cmp.Or(d.Kernel, m[1]) }),
		on(`^Modules linked in:(.*)`, func(d *draft, m []string) {
			if d.Modules == nil {
				d.Modules = strings.Fields(strings.Split(m[1], "[last unloaded")[0])
			}
		}),
		on(`^(?:Hardware name|Workqueue|Code|FS|CS|DR\d|(?:Object|Redzone|Padding|Slab|Bytes b4) +(?:0x)?[0-9a-f]{8,}|LR|lr|ra)\b|^</?(?:TASK|IRQ|EOI|NMI)>|^r\d+:`, func(*draft, []string) {}),
	}
}

// startKernelTrace goes on from the frame that the heading or RIP gave.
func startKernelTrace(d *draft, _ []string) {
	if slices.ContainsFunc(d.Stack, func(l finding.Location) bool { return !isKernel(l) }) && !d.hasTrace {
		d.Stack = nil
	}
	if d.open, d.previous, d.isTitled = &d.Stack, (frame{}), true; len(d.Stack) > 1 {
		d.collectOther()
	}
}

func readProgramCounter(d *draft, m []string) {
	const userCode = "0033"
	f, isFrame := readFrame(m[2], false)
	if d.isInUserMode = d.isInUserMode || m[1] == userCode; !isFrame || !f.isKernel() {
		return
	}
	isFirst := func(d *draft) bool { return !d.hasPC && (len(d.Stack) == 0 || d.Stack[0].Function == f.Function) }
	if at := slices.IndexFunc(d.overtaken, isFirst); at >= 0 && (len(d.Stack) == 0 || d.Stack[0].Function != f.Function || len(d.overtaken[at].Stack) > 0) {
		d = d.overtaken[at]
	}
	switch d.hasPC = true; {
	case len(d.Stack) == 0:
		d.Stack = Stack{f.Location}
	// An interrupt's frames come first, and then the registers of what it interrupted.
	case d.open == &d.Stack && d.previous.isListed && d.isTitled && d.Stack[0].Function != f.Function:
		d.Stack = append(d.Stack, f.Location)
	}
}

func bareKernelTrace() format {
	return format{
		tool: kernelTool, role: bare, end: regexp.MustCompile(`---\[ end `), details: kernelDetails(),
		start: rule{apply: func(d *draft, _ []string) { d.Kind, d.What = finding.RuntimeError, "a stack with no heading" }},
	}
}
