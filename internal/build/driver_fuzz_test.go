package build

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParseSteps(f *testing.F) {
	f.Add("clang version 19\n (in-process)\n \"/bin/clang\" \"-cc1\" \"-DA=\\\"b c\\\"\" \"\" \"a\nb.c\"\n \"ld\" \"\\$x\\\\\"\n")
	f.Add(` "cut off\`)
	f.Fuzz(func(t *testing.T, listing string) {
		steps, _ := parseSteps(listing)
		// Any text can be a word, so the listing serves as one too.
		steps = append(steps, Step{"clang", listing})
		var quoted strings.Builder
		for _, step := range steps {
			for _, word := range step {
				quoted.WriteString(` "` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`).Replace(word) + `"`)
			}
			quoted.WriteString("\n")
		}
		if again, others := parseSteps(quoted.String()); !slices.EqualFunc(again, steps, slices.Equal) || others != nil {
			t.Errorf("%q was read back as %q and %q", steps, again, others)
		}
	})
}
