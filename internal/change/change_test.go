package change

import (
	"slices"
	"strings"
	"testing"
)

const sample = ":100644 100644 a1 00 M\x00edited.c\x00:000000 100644 00 00 A\x00added.c\x00:100644 000000 a2 00 D\x00deleted.c\x00" +
	":100755 100755 a3 00 R090\x00old name.c\x00new name.c\x00:160000 160000 a4 00 M\x00vendor\x00"

func TestParseRaw(t *testing.T) {
	want := []File{
		{Path: "/p/edited.c", OldPath: "/p/edited.c", Object: "a1"},
		{Path: "/p/added.c"},
		{OldPath: "/p/deleted.c", Object: "a2"},
		{Path: "/p/new name.c", OldPath: "/p/old name.c", Object: "a3"},
		{Path: "/p/vendor", Submodule: true},
	}
	if got := parseRaw("/p", sample); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzParseRaw(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, raw string) {
		for _, file := range parseRaw("/p", raw) {
			if (file.OldPath == "") != (file.Object == "") || !strings.Contains(raw, file.Object) {
				t.Errorf("got %+v", file)
			}
		}
	})
}
