package crash

import (
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/memward/memward/internal/finding"
)

var (
	// librarySource matches system headers, the sanitizers' sources, and glibc's, whose paths are relative.
	librarySource = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^/usr/(?:local/)?(?:include|lib|lib64)/|^/usr/src/debug/(?:glibc|gcc)|/include/c\+\+/|/lib/clang/\d|` +
			`(?:^|/)(?:compiler-rt/lib|libsanitizer|libstdc\+\+-v3|sysdeps|glibc-[^/]*)/|` +
			`^(?:\.\./)*(?:assert|csu|debug|dirent|elf|io|libio|malloc|misc|nptl|posix|signal|stdio-common|stdlib|string|time|wcsmbs)/`)
	})
	// systemModule matches the loader, and the libraries of the languages and sanitizers. Any other may be what is under test.
	systemModule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:/usr)?/lib.*/(?:ld-linux|libclang_rt\.|lib(?:c|m|dl|rt|pthread|gcc_s|unwind|stdc\+\+|c\+\+(?:abi)?|(?:a|l|t|ub|hwa)san)[.-])[^/]*$`)
	})
	// libraryFunction matches what is linked into a program, but is not its own.
	libraryFunction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:__|std::|operator (?:new|delete)|asan_thread_start$|_start$|` +
			`(?:malloc|calloc|realloc|reallocarray|free|aligned_alloc|posix_memalign|bcmp|f?puts|f?gets|f?read|f?write|getline|getdelim|` +
			`mem(?:cpy|move|set|cmp|chr)|str(?:n?(?:cpy|cat|cmp|casecmp|len|dup)|r?chr|str|tol)|v?(?:f|s|sn|as)?(?:printf|scanf)(?:_common)?|MemcmpInterceptorCommon)$)`)
	})
	wrapperName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:alloc(?:ate)?|allocarray|(?:str|strn|mem)dup|(?:^|::)(?:[a-z]{0,2}|safe|mem|checked)_?free)[0-9_]*$|operator (?:new|delete)`)
	})
)

// user returns the frames in the user's code: those with source, else those without, else all there are.
func (s Stack) user() Stack {
	for _, foreign := range []func(finding.Location) bool{
		func(l finding.Location) bool {
			return l.File == "" || librarySource().MatchString(filepath.Clean(l.File))
		},
		func(l finding.Location) bool {
			return l.Module == "" || systemModule().MatchString(l.Module) || libraryFunction().MatchString(l.Function)
		},
	} {
		if own := slices.DeleteFunc(slices.Clone(s), foreign); len(own) > 0 {
			return slices.Compact(own)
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
func IsSystemModule(path string) bool { return systemModule().MatchString(path) }
