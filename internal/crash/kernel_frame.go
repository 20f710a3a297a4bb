package crash

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/memward/memward/internal/finding"
)

// KernelImage is the module of the kernel's frames that are in no loadable one. Those have the suffix .ko.
const KernelImage = "vmlinux"

func isKernel(l finding.Location) bool {
	return l.Module == KernelImage || strings.HasSuffix(l.Module, ".ko")
}

// IsKernel reports whether the report is the kernel's.
func (r Report) IsKernel() bool { return len(r.Stack) > 0 && isKernel(r.Stack[0]) || r.Kernel != "" }

var (
	// After addresses and a question mark come a function, its offset and size, and what decode_stacktrace.sh adds.
	kernelFrame = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\[?<?(?:0x)?[0-9a-f.]*>?\]:? *)*(\? +)?\(?\.?([A-Za-z_][\w.$]*)(?:\+(?:0x)?([0-9a-f]+)(/(?:0x)?[0-9a-f]+)?)?(?:\(\))?([ ),\[].*)?$`)
	})
	kernelPlace  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ \(?([\w./+-]+\.[chS]:\d+)`) })
	kernelModule = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^\[]*? ?\[([\w-]+)(?: [0-9a-f]+)?\]`) })
)

// readKernels takes a name without an offset only after an address, or under a title.
func (f *frame) readKernels(text string, isTitled bool) bool {
	hasAddress := strings.HasPrefix(text, "[<")
	if !isTitled && !hasAddress && !strings.Contains(text, "+0x") && !strings.HasSuffix(text, "[inline]") {
		return false
	}
	m := kernelFrame().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	rest, _, isArm := strings.Cut(m[5], " from ")
	place, module := kernelPlace().FindStringSubmatch(rest), kernelModule().FindStringSubmatch(rest)
	isAlone := rest == "" && !isArm || module != nil && strings.TrimSpace(rest) == "["+module[1]+"]"
	f.isCertain = m[4] != "" || (hasAddress || module != nil && isAlone) && m[3] != "" || place != nil && module != nil || isArm && (hasAddress || strings.Contains(m[5], "/0x"))
	if !f.isCertain && (place == nil || !isTitled && !strings.HasSuffix(text, "[inline]")) && (!isAlone || !isTitled && !hasAddress || !strings.Contains(m[2], "_") && !hasAddress && module == nil) {
		return false
	}
	f.Location = finding.Location{Function: withoutClone(m[2]), Module: KernelImage, FunctionOffset: hexadecimal(m[3])}
	if m[2] != f.Function {
		f.Symbol = m[2]
	}
	if f.isGuess = m[1] != "" || strings.Contains(rest, "(unreliable)"); place != nil {
		f.setPlace(place[1])
	}
	if module != nil && module[1] != "inline" {
		f.Module = module[1] + ".ko"
	}
	return true
}

// readCrashUtilitys reads "[STACK] FUNCTION at ADDRESS [MODULE]".
func (f *frame) readCrashUtilitys(text string) bool {
	words := strings.Fields(text)
	if words[0][0] == '[' {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	name, _, _ := strings.Cut(words[0], "+")
	f.Function, f.Module, f.isCertain = withoutClone(name), KernelImage, strings.Contains(text, "ffff")
	if last := words[len(words)-1]; len(last) > 2 && last[0] == '[' {
		f.Module = strings.Trim(last, "[]") + ".ko"
	}
	return isName(name) && f.isCertain
}

// fromKernelsError drops the frames that the report itself added, and the second mention of the frame that failed.
func (s Stack) fromKernelsError(kind finding.Kind) Stack {
	if at := slices.IndexFunc(s, func(l finding.Location) bool { return strings.HasSuffix(l.Function, "apic_timer_interrupt") }); kind == finding.Hang && at >= 0 {
		for at+1 < len(s) && strings.HasSuffix(s[at+1].Function, "apic_timer_interrupt") {
			at++
		}
		if at+1 < len(s) && (at == 0 || isMachinery(s[0])) {
			return s[at+1:]
		}
		return append(s[:1:1], s[at+1:]...)
	}
	// decode_stacktrace.sh puts inlined calls above the function that the heading names.
	const reportingCalls = 24
	again := 1 + slices.IndexFunc(s[1:min(len(s), reportingCalls)], func(l finding.Location) bool {
		return l.Function == s[0].Function && l.FunctionOffset == s[0].FunctionOffset
	})
	if again == 0 || slices.ContainsFunc(s[1:again], func(l finding.Location) bool { return !isMachinery(l) && l.File == "" }) {
		return s
	}
	if s[again].File == "" {
		s[again] = s[0]
	}
	return s[1:]
}
