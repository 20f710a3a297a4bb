package spelling

import "testing"

func TestAdvice(t *testing.T) {
	names := []string{"exclude", "fail-on", "leak", "jobs"}
	for word, want := range map[string]string{
		"exlude":      "Did you mean 'exclude'?",
		"FAIL_ON":     "Did you mean 'fail-on'?",
		"memory-leak": "Did you mean 'leak'?",
		"colour":      "Use one of: exclude, fail-on, leak, jobs",
		"":            "Use one of: exclude, fail-on, leak, jobs",
	} {
		if got := Advice(word, names); got != want {
			t.Errorf("Advice(%q) = %q, want %q", word, got, want)
		}
	}
}
