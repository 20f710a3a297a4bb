package source

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/memward/memward/internal/finding"
)

// Each text is followed by whether the leak on the line of bug() is ignored.
func ignoreCases() map[string]bool {
	return map[string]bool{
		"bug(); // memward:ignore leak kept until exit":        true,
		"bug(); /* memward:ignore leak*/":                      true,
		"/* memward:ignore leak x */ bug();":                   true,
		"// memward:ignore leak x\nbug();":                     true,
		"\ufeff// MemWard:Ignore LEAK x\r\nbug();\r\n":         true,
		"//memward: ignore\u00a0leak: x\rbug();":               true,
		"// memward:ignore leak a long\n// reason\nbug();":     true,
		"/*\n * memward:ignore leak x\n */\nbug();":            true,
		"bug(); // memward:ignore double-free, leak x":         true,
		"bug(); // memward:ignore leak, because":               true,
		"bug(); // NOLINT // memward:ignore leak x":            true,
		"bug('\"', 1'000); // memward:ignore leak x":           true,
		"#error don't\nbug(); // memward:ignore leak x":        true,
		"bug(); // memward:ignore double-free leak":            false,
		"bug(); // never write memward:ignore leak":            false,
		"other(); // memward:ignore leak x\nbug();":            false,
		"// memward:ignore leak x\n\nbug();":                   false,
		"bug();\n// memward:ignore leak x":                     false,
		`bug("// memward:ignore leak x");`:                     false,
		`bug("\" /* memward:ignore leak x */");`:               false,
		"s = R\"x(\n)\" // memward:ignore leak x )x\"; bug();": false,
		"s = \"\\\n// memward:ignore leak x\"; bug();":         false,
	}
}

func TestIgnoreComments(t *testing.T) {
	for text, want := range ignoreCases() {
		f, number := Parse([]byte(text)), 1
		for number < 9 && !strings.Contains(f.Text(number), "bug(") {
			number++
		}
		if got := f.Ignores(number, finding.Leak); got != want || f.Mistakes != nil {
			t.Errorf("%q: ignored %v, mistakes %v", text, got, f.Mistakes)
		}
	}
}

func TestMistakes(t *testing.T) {
	got := Parse([]byte("\na(); // memward:ignore use-after-fre x\n/* memward:ignore */")).Mistakes
	if len(got) != 2 || got[0].Line != 2 || !strings.Contains(got[0].Message, "'use-after-free'?") || !strings.Contains(got[1].Message, "no kind") {
		t.Errorf("mistakes = %v", got)
	}
}

func TestLines(t *testing.T) {
	f := Parse([]byte("a();\n\n/* caf\xe9 */ b(\"/*\"); // note\n// more\nc();"))
	above, below := f.Neighbours(3)
	if f.Text(3) != `/* caf? */ b("/*"); // note` || f.Code(3) != `b("/*");` || above != "a();" || below != "c();" || f.Text(9) != "" {
		t.Errorf("text %q, code %q, between %q and %q", f.Text(3), f.Code(3), above, below)
	}
}

func FuzzParse(f *testing.F) {
	for text := range ignoreCases() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := Parse(data)
		for i, l := range file.lines {
			if text := file.Text(i + 1); !utf8.ValidString(text) || len(text) != len(l.text) || len(l.code) > len(l.text) {
				t.Errorf("line %q has text %q and code %q", l.text, text, l.code)
			}
		}
	})
}
