// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"fmt"
	"strings"
)

// Nearest returns the name closest to word, if one is close enough to suggest.
func Nearest[Name ~string](word string, names []Name) (Name, bool) {
	word = strings.ReplaceAll(strings.ToLower(word), "_", "-")
	var best Name
	least := len(word)/3 + 2
	for _, name := range names {
		if d := distance(word, string(name)); d < least && d < len(word) {
			best, least = name, d
		}
	}
	if best != "" {
		return best, true
	}
	for _, name := range names {
		if len(word) > 3 && len(name) > 3 && (strings.Contains(word, string(name)) || strings.Contains(string(name), word)) {
			return name, true
		}
	}
	return "", false
}

// Advice is a sentence that suggests the nearest name, or else lists them all.
func Advice[Name ~string](word string, names []Name) string {
	if near, ok := Nearest(word, names); ok {
		return fmt.Sprintf("Did you mean '%s'?", near)
	}
	if len(names) == 0 {
		return "There are none"
	}
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = string(name)
	}
	return "Use one of: " + strings.Join(all, ", ")
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
