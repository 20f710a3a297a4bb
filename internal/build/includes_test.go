package build

import (
	"slices"
	"strings"
	"testing"
)

const verboseOutput = `clang -cc1 version 19.1.7 based upon LLVM 19.1.7 default target x86_64-pc-linux-gnu
ignoring nonexistent directory "gen"
ignoring duplicate directory "/usr/include"
  as it is a non-system directory that duplicates a system directory
#include "..." search starts here:
 quoted
#include <...> search starts here:
 inc
 /usr/include
End of search list.
a.c:1:1: error: oops
`

func TestRivalsComeEarlierInTheSearch(t *testing.T) {
	search, diagnostics := cutSearchPath(verboseOutput)
	if diagnostics != "a.c:1:1: error: oops\n" {
		t.Errorf("the diagnostics are %q", diagnostics)
	}
	got := search.rivals("/p", []string{"/p/src/a.c", "/usr/include/sys/x.h"})
	if want := []string{"/p/gen", "/p/src/sys/x.h", "/p/quoted/sys/x.h", "/p/inc/sys/x.h"}; !slices.Equal(got, want) {
		t.Errorf("the rivals are %q, want %q", got, want)
	}
}

func FuzzSearchPath(f *testing.F) {
	f.Add(verboseOutput)
	f.Fuzz(func(t *testing.T, output string) {
		search, _ := cutSearchPath(output)
		for _, dir := range slices.Concat(search.dirs, search.missing) {
			if !strings.Contains(output, dir) {
				t.Errorf("%q was made up", dir)
			}
		}
	})
}
