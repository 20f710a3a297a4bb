package model

import (
	"strings"
	"testing"

	"github.com/memward/memward/internal/watch/sites"
)

func TestFaultsOfAFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "is not a model",
		embedded[:len(embedded)/2]: "is cut off",
		strings.Replace(embedded, "model 1", "model 2", 1):           "a later memward",
		strings.Replace(embedded, "=survivors ", "=age ", 1):         "other features",
		strings.Replace(embedded, "leaf_value=", "leaf_val=", 1):     "is damaged",
		strings.Replace(embedded, "left_child=", "left_child=0 ", 1): "is damaged",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestModelSavedOnWindowsIsTheSame(t *testing.T) {
	plain, err := Parse(embedded)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := Parse("\ufeff" + strings.ReplaceAll(embedded, "\n", "\r\n"))
	if f := (&sites.Features{20, 0.9, 0.5}); err != nil || saved.Window != plain.Window || saved.Predict(f) != plain.Predict(f) {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(embedded)
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := Parse(text); err == nil {
			if p := m.Predict(&sites.Features{20, 0.9, 0.5}); p < 0 || p > 1 {
				t.Errorf("probability %v", p)
			}
		}
	})
}
