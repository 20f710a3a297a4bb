package check

import (
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/memward/memward/internal/finding"
)

// withWorkingCommands lets repro stand in for a command whose files are not there: it was written for another
// directory, or gc has removed the copy.
func withWorkingCommands(r finding.Report) finding.Report {
	r.Findings = slices.Clone(r.Findings)
	for i, f := range r.Findings {
		for j, e := range f.Evidence {
			words, _ := shlex.Split(e.Reproduce) // then it has no path
			if at := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "/") }); at >= 0 && gone(words[at]) {
				r.Findings[i].Evidence = slices.Clone(r.Findings[i].Evidence)
				r.Findings[i].Evidence[j].Reproduce = "memward repro " + f.ID
			}
		}
	}
	return r
}
