package proof

import (
	"fmt"
	"slices"
	"testing"
)

func FuzzParseFrame(f *testing.F) {
	f.Add("2 32 10 6 buf:12 64 4 7 ref tmp")
	f.Add("1 32 8 0 ")
	f.Add("1 32 -8 99 x")
	f.Fuzz(func(t *testing.T, description string) {
		variables := parseFrame(description)
		written := fmt.Sprint(len(variables))
		for _, v := range variables {
			if v.offset < 0 || v.size < 0 || v.offset+v.size < 0 {
				t.Errorf("%+v has no place in a frame", v)
			}
			written += fmt.Sprintf(" %d %d %d %s:7", v.offset, v.size, len(v.name)+len(":7"), v.name)
		}
		if again := parseFrame(written); !slices.Equal(again, variables) {
			t.Errorf("%+v was read back as %+v", variables, again)
		}
	})
}
