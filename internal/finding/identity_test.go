package finding

import (
	"slices"
	"testing"
)

func TestIdentify(t *testing.T) {
	at := func(file, context string) Identity { return Identity{Fingerprint: "f", File: file, Context: context} }
	known := []Identity{{"A1", "f", "a.c", "x"}, {"A2", "f", "a.c", "y"}, {"B", "f", "b.c", "x"}}
	fresh := Digest("f", "0")
	for _, test := range []struct {
		name  string
		found []Identity
		gone  string
		want  []string
	}{
		{"one file alone", []Identity{at("b.c", "x")}, "", []string{"B"}},
		{"first of two fixed", []Identity{at("a.c", "y")}, "", []string{"A2"}},
		{"a twin added above", []Identity{at("b.c", "new"), at("b.c", "x")}, "", []string{fresh, "B"}},
		{"neighbours edited", []Identity{at("a.c", "p"), at("a.c", "q")}, "", []string{"A1", "A2"}},
		{"renamed past its twin", []Identity{at("b.c", "x"), at("z.c", "x"), at("z.c", "y")}, "a.c", []string{"B", "A1", "A2"}},
		{"renamed and edited", []Identity{at("z.c", "p")}, "b.c", []string{"B"}},
		{"copied", []Identity{at("c.c", "x"), at("d.c", "x")}, "", []string{fresh, Digest("f", "1")}},
	} {
		Identify(test.found, known, func(file string) bool { return file == test.gone })
		var got []string
		for _, identity := range test.found {
			got = append(got, identity.ID)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: ids %v, want %v", test.name, got, test.want)
		}
	}
}

func TestFingerprintIgnoresOnlySpacing(t *testing.T) {
	base := Fingerprint(Leak, "f", "p = malloc(1);")
	if base != Fingerprint(Leak, "f", "\tp=malloc (1);") {
		t.Error("spacing changed the fingerprint")
	}
	if base == Fingerprint(Leak, "g", "p = malloc(1);") || base == Fingerprint(Leak, "f", "p = malloc(2);") {
		t.Error("different findings share a fingerprint")
	}
}
