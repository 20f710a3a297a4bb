package suite

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// Filter keeps the cases whose name matches.
func Filter(cases []Case, pattern *regexp.Regexp) []Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !pattern.MatchString(c.Name) })
}

// Sample keeps the cases of n names that the seed picks. A larger sample includes a smaller one.
func Sample(cases []Case, n int, seed uint64) []Case {
	ranks := map[string][]byte{}
	for _, c := range cases {
		rank := sha256.Sum256(fmt.Append(nil, seed, " ", c.Name))
		ranks[c.Name] = rank[:]
	}
	names := slices.SortedFunc(maps.Keys(ranks), func(a, b string) int { return bytes.Compare(ranks[a], ranks[b]) })
	for _, name := range names[min(n, len(names)):] {
		delete(ranks, name)
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return ranks[c.Name] == nil })
}
