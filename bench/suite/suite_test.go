package suite

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const manifest = `{"manifest":1}
{"name":"a","files":["a.c"],"flags":["-DX"],"expect":"bad","kinds":["leak"],"line":3}
`

func TestManifestErrors(t *testing.T) {
	for want, content := range map[string]string{
		"first line":    `{"manifest":2}`,
		"unknown field": manifest + `{"nmae":"b"}`,
		`needs "name"`:  manifest + `{"name":"b","expect":"bad"}`,
		"one object":    manifest + `{} {}`,
		`line 3: "expe`: manifest + `{"name":"b","files":["b.c"],"kinds":["leak"]}`,
	} {
		if _, err := parseManifest([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(manifest))
	f.Fuzz(func(t *testing.T, content []byte) {
		cases, err := parseManifest(content)
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := Write(&written, cases); err != nil {
			t.Fatal(err)
		}
		if again, err := parseManifest(written.Bytes()); err != nil || fmt.Sprint(again) != fmt.Sprint(cases) {
			t.Errorf("%v became %v, %v", cases, again, err)
		}
	})
}

func FuzzMarks(f *testing.F) {
	f.Add("int a;\nfree(p); // want: double-free\r\n// want:")
	f.Fuzz(func(t *testing.T, source string) {
		for _, mark := range parseMarks(source) {
			if line := strings.Split(source, "\n")[mark.Line-1]; mark.Kind == "" || !strings.Contains(line, mark.Kind) {
				t.Errorf("%v is not in %q", mark, line)
			}
		}
	})
}

func TestSample(t *testing.T) {
	var cases []Case
	for i := range 50 {
		cases = append(cases, Case{Name: fmt.Sprint(i), Expect: Bad}, Case{Name: fmt.Sprint(i), Expect: Good})
	}
	small := Sample(cases, 5, 1)
	if len(small) != 10 || len(Sample(cases, 99, 1)) != 100 {
		t.Errorf("5 tests gave %d cases", len(small))
	}
	if !reflect.DeepEqual(small, Sample(Sample(cases, 20, 1), 5, 1)) || reflect.DeepEqual(small, Sample(cases, 5, 2)) {
		t.Error("a sample must depend on the seed, and be part of larger ones")
	}
}

func TestJuliet(t *testing.T) {
	root := t.TempDir()
	folder := filepath.Join(root, "testcases", "s01")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(`main.cpp CWE415_x_01.c CWE415_x_51a.c CWE415_x_51b.c CWE415_w32_01.c CWE476_x_01.c
		CWE415_x_81.h CWE415_x_81a.cpp CWE415_x_81_bad.cpp CWE415_x_81_goodG2B.cpp CWE415_y_01_bad.cpp CWE415_y_01_good1.cpp`) {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{
		"x_01.c bad -DOMITGOOD [x_01.c]", "x_01.c good -DOMITBAD [x_01.c]",
		"x_51.c bad -DOMITGOOD [x_51a.c x_51b.c]", "x_51.c good -DOMITBAD [x_51a.c x_51b.c]",
		"x_81.cpp bad -DOMITGOOD [x_81_bad.cpp x_81a.cpp]", "x_81.cpp good -DOMITBAD [x_81_goodG2B.cpp x_81a.cpp]",
		"y_01.cpp bad -DOMITGOOD [y_01_bad.cpp]", "y_01.cpp good -DOMITBAD [y_01_good1.cpp]",
	}
	for withCXX, want := range map[bool][]string{true: want, false: want[:4]} {
		cases, err := Juliet(root, []int{415}, withCXX)
		var got []string
		for _, c := range cases {
			text := fmt.Sprint(c.Name, " ", c.Expect, " ", c.Flags[1], " ", c.Files)
			got = append(got, strings.NewReplacer(folder+"/", "", "CWE415_", "").Replace(text))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if _, err := Juliet(root, []int{1}, true); err == nil {
		t.Error("an unknown CWE is accepted")
	}
}
