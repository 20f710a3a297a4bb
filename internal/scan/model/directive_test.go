package model

import (
	"slices"
	"strings"
	"testing"
)

func TestParseFormat(t *testing.T) {
	end := directive{}
	for _, test := range []struct {
		format   string
		scanning bool
		want     []directive
	}{
		{"100%%", false, []directive{{plain: 4}}},
		{"n=%-08.3lld\n", false, []directive{{2, "-0", 8, 3, "ll", 'd'}, {plain: 1}}},
		{"%*.*s%.f", false, []directive{{0, "", starred, starred, "", 's'}, {0, "", absent, 0, "", 'f'}, end}},
		{"%*d %7ms", true, []directive{{0, "*", absent, absent, "", 'd'}, {1, "", 7, absent, "m", 's'}, end}},
		{"%9[^]%]", true, []directive{{0, "", 9, absent, "", '['}, end}},
		{"%[abc", true, nil},
		{"%2$s", false, nil},
		{"%*2$d", false, nil},
		{"%.*2$d", false, nil},
		{"50%", false, nil},
	} {
		got, ok := parseFormat(test.format, test.scanning)
		if !slices.Equal(got, test.want) || ok != (test.want != nil) {
			t.Errorf("%q: got %+v, %t, want %+v", test.format, got, ok, test.want)
		}
	}
}

func FuzzParseFormat(f *testing.F) {
	for _, format := range []string{"", "a%%b", "%-5.*ls", "%99999999999d", "%[^]]x", "%1$s", "%\x00"} {
		f.Add(format, false)
		f.Add(format, true)
	}
	f.Fuzz(func(t *testing.T, format string, scanning bool) {
		directives, ok := parseFormat(format, scanning)
		if ok != (len(directives) > 0) || !ok && !strings.Contains(format, "%") {
			t.Fatalf("got %+v, %t", directives, ok)
		}
		// Each conversion takes two characters at least.
		used := -2
		for i, d := range directives {
			used += d.plain + 2
			if (d.verb == 0) != (i == len(directives)-1) || d.width < starred || d.precision < starred || used > len(format) {
				t.Fatalf("directive %d of %+v is malformed", i, directives)
			}
		}
	})
}
