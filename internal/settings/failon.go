package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/spelling"
)

// FailOn chooses the findings that fail a job. The zero value chooses all.
type FailOn struct{ words []string }

// Counts reports whether the finding fails the job.
func (f FailOn) Counts(found finding.Finding) bool {
	return f.words == nil || slices.ContainsFunc(f.words, func(word string) bool {
		if threshold := finding.Severity(word); slices.Contains(finding.Severities(), threshold) {
			return found.Severity.AtLeast(threshold)
		}
		return word == "any" || word == string(found.Kind) || word == string(found.Status)
	})
}

func setFailOn(s *Settings, v value) error {
	known := []string{"any", "none", string(finding.Suspected), string(finding.Predicted), string(finding.Confirmed)}
	for _, severity := range finding.Severities() {
		known = append(known, string(severity))
	}
	for _, kind := range finding.Kinds() {
		known = append(known, string(kind))
	}
	s.FailOn = FailOn{}
	for word := range strings.SplitSeq(strings.Join(v.words, ","), ",") {
		word = strings.ToLower(strings.TrimSpace(word))
		if !slices.Contains(known, word) {
			return fmt.Errorf("'%s' is not a severity, status or kind\n  %s", word, spelling.Advice(word, known))
		}
		s.FailOn.words = append(s.FailOn.words, word)
	}
	return nil
}
