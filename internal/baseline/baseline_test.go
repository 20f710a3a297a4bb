package baseline

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const sample = `{
  "version": 1,
  "accepted": [
    {
      "id": "1a",
      "kind": "leak",
      "file": "src/a.c",
      "function": "f",
      "code": "p->q = malloc(1);",
      "context": "2b",
      "via": [
        "src/b.c"
      ],
      "reason": "freed at exit"
    }
  ]
}
`

func TestRoundTrip(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "baseline.json")
	entries, err := parse(path, []byte("\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	if got := entries[0]; got.File != filepath.Join(dir, "src/a.c") || !reflect.DeepEqual(got.Via, []string{filepath.Join(dir, "src/b.c")}) {
		t.Errorf("entry = %+v", got)
	}
	if err := Write(path, entries); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != sample {
		t.Errorf("wrote:\n%s", got)
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"{\n<<<<<<< HEAD\n":                "b.json:2: the baseline is not valid JSON",
		"":                                 "not valid JSON",
		`{"schema": 1, "findings": []}`:    "not a baseline",
		`[]`:                               "not a baseline",
		`{"version": 2, "accepted": {}}`:   "Upgrade memward",
		`{"version": 1, "accepted": [{}]}`: "entry 1",
	} {
		if _, err := parse("b.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parse("/p/b.json", data)
		for _, entry := range entries {
			if entry.ID == "" || !filepath.IsAbs(entry.File) {
				t.Errorf("accepted %+v", entry)
			}
		}
	})
}
