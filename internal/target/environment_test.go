package target

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUserLogPath(t *testing.T) {
	for options, want := range map[string]string{
		"":                                   "",
		"verbosity=1,log_path=a:symbolize=0": "a",
		"log_path=a log_path='b c:d'":        "b c:d",
		"log_path=a:log_path=stderr":         "",
		`suppressions="my log_path=a"`:       "",
	} {
		if got := userLogPath(func(name string) string { return map[string]string{"ASAN_OPTIONS": options}[name] }); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}

func TestFindSymbolizer(t *testing.T) {
	for installed, want := range map[string]string{
		"llvm-symbolizer-16":                    "llvm-symbolizer-16",
		"llvm-symbolizer llvm-symbolizer-14":    "llvm-symbolizer",
		"llvm-symbolizer llvm-symbolizer-19":    "llvm-symbolizer-19",
		"llvm-symbolizer.txt llvm-symbolizer-x": "",
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(installed) {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o755); err != nil {
				t.Fatal(err)
			}
		}
		got := FindSymbolizer(func(name string) string { return map[string]string{"PATH": dir}[name] })
		if strings.TrimPrefix(got, dir+"/") != want {
			t.Errorf("%s: got %q, want %q", installed, got, want)
		}
	}
}
