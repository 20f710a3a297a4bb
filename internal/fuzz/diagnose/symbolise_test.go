package diagnose

import (
	"strings"
	"testing"

	"github.com/memward/memward/internal/symbol"
)

func FuzzSymbolise(f *testing.F) {
	f.Add("==1==ERROR: memward: SEGV\n    #0 0x55  (/no/such/file+0x10)\n    #1 0x66  (/no/such/file+0xfffffffffffffffffff) (BuildId: 12)\n")
	f.Fuzz(func(t *testing.T, report string) {
		x := Examiner{Symbolizer: &symbol.Symbolizer{}}
		got := x.symbolise(report)
		if strings.Count(strings.TrimSuffix(got+"\n", "\n\n"), "\n") < strings.Count(strings.TrimSuffix(report, "\n"), "\n") {
			t.Errorf("lines are lost: %q becomes %q", report, got)
		}
		if again := x.symbolise(got); again != got {
			t.Errorf("%q becomes %q, and then %q", report, got, again)
		}
	})
}
