package crash

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/memward/memward/internal/finding"
)

var (
	// systemModule matches the loader, and the libraries of the languages and sanitizers. Any other may be what is under test.
	systemModule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:ld-linux|ld-2|libclang_rt\.|vgpreload_|lib(?:c|m|dl|rt|pthread|gcc_s|unwind|stdc\+\+|c\+\+(?:abi)?|(?:a|l|t|ub|hwa)san)[.-])`)
	})
	wrapperName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:alloc(?:ate)?|allocarray|(?:str|strn|mem)dup|(?:^|::)(?:[a-z]{0,2}|safe|mem|checked)_?free)[0-9_]*$|operator (?:new|delete)`)
	})
	// A program's own way to print its stack, and to give up.
	tracerName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)back_?trace|dump_?stack|stack_?(?:trace|dump)|call_trace|assert(?:ion)?_fail|assertion_message`)
	})
	quitterName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|_|::)(?:l?bug|die|abort|v?panic|fatal|v?cmn_err|assert(?:ion)?f?|(?:core|crash|sig|signal|segv)_?handler)(?:_|$)`)
	})
)

// user returns the frames in the user's code: those with source, else those without, else all there are.
func (s Stack) user() Stack {
	own := s.pastReporting()
	if len(own) > 0 && isKernel(own[0]) {
		if own = slices.DeleteFunc(slices.Clone(own), isMachinery); len(own) > 0 {
			return own
		}
		return s
	}
	for _, foreign := range []func(finding.Location) bool{
		func(l finding.Location) bool { return l.File == "" || isMachinery(l) },
		func(l finding.Location) bool { return l.Module == "" && l.Function == "" || isMachinery(l) },
	} {
		if own := slices.DeleteFunc(slices.Clone(own), foreign); len(own) > 0 {
			return slices.Compact(own)
		}
	}
	return s
}

// User returns the frames that are neither a sanitizer's, an allocator's, the C library's nor part of reporting an error.
// With none, it returns all.
func (s Stack) User() Stack { return s.user() }

// pastReporting drops the innermost frames with which a program prints a stack, or aborts.
func (s Stack) pastReporting() Stack {
	hasQuit, first := false, 0
	for i, l := range s {
		switch name := l.Function; {
		case isMachinery(l) || name == "":
			hasQuit = hasQuit || strings.HasSuffix(name, "abort") || strings.HasSuffix(name, "raise") || name == "panic" || strings.HasPrefix(name, "dump_stack")
		// The function that a sanitizer stops may have any name, so it takes an abort or a trace of the program's own.
		case (hasQuit || l.FunctionOffset != 0 || isKernel(l)) && tracerName().MatchString(name), i == 0 && strings.Contains(name, "assert_fail"),
			(hasQuit || i == 0 && isKernel(l) && strings.Contains(name, "bug_")) && quitterName().MatchString(name):
			hasQuit, first = true, i+1
		default:
			return s[first:]
		}
	}
	return s
}

// outsideWrappers returns the last step with an event or, if that is in a wrapper of
// the allocator such as xmalloc, the call to the wrapper. Only names can tell at run time.
func outsideWrappers(trace []finding.Step, event finding.Event) (place finding.Location, found bool) {
	for _, step := range slices.Backward(trace) {
		callsWrapper := found && step.Event == finding.Called && step.Function != place.Function
		if callsWrapper || !found && step.Event == event {
			if place, found = step.Location, true; !wrapperName().MatchString(place.Function) {
				break
			}
		}
	}
	return place, found
}

// fromRecursion starts a stack at a call that recurs. Where the stack happened to run out does not change which.
func (s Stack) fromRecursion() Stack {
	own, counts, most := s.user(), map[string]int{}, 0
	for _, frame := range own[min(1, len(own)):] {
		counts[frame.Function]++
		most = max(most, counts[frame.Function])
	}
	// Only whole rounds of the recursion count the same for every function in it.
	const fewest, partOfARound = 8, 2
	if most < fewest {
		return s
	}
	calls := slices.DeleteFunc(own[1:], func(l finding.Location) bool { return counts[l.Function] < most-partOfARound })
	rounds := calls[len(calls)/2:]
	return s[slices.Index(s, slices.MinFunc(rounds, finding.Location.Compare)):]
}

// Common gives the calls that samples of a running program's stack share, from the innermost of the user's functions that
// all of them are in.
func Common(samples []Stack) Stack {
	common := samples[0].user()
	for _, sample := range samples[1:] {
		own, shared := sample.user(), 0
		for shared < min(len(common), len(own)) && common[len(common)-1-shared].Function == own[len(own)-1-shared].Function {
			shared++
		}
		if shared > 0 {
			common = common[len(common)-shared:]
		}
	}
	return common
}

// IsSystemModule reports whether a file is the loader, or the library of a language or a sanitizer.
func IsSystemModule(path string) bool {
	return (!strings.Contains(path, "/") || strings.Contains(path, "/lib")) && systemModule().MatchString(filepath.Base(path))
}
