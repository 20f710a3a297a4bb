package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

// operator is a way to plant a bug. No operator adds or removes a line, so warnings can be compared by place.
type operator struct {
	name   string
	family finding.Kind // what ASan has to report
	// apply gives the edits for a line, or none if the operator does not fit it.
	apply func(s source, line int) []edit
}

func operators() []operator {
	return []operator{
		{"drop-free", finding.Leak, rewrite(freeCall, "${1};")},
		{"double-free", finding.UseAfterFree, rewrite(freeCall, "${1}{ $2 $2 }")},
		{"early-free", finding.UseAfterFree, moveFreeUp},
		{"short-size", tool.AnyOverflow, shortenSize},
		{"loose-bound", tool.AnyOverflow, loosenBound},
	}
}

// source is a file's lines, from index 1.
type source []string

func newSource(text string) source { return strings.Split("\n"+text, "\n") }

func (s source) edit(line int, text string) edit { return edit{line, s[line], text} }

var (
	// A statement that calls free or a wrapper. Its groups: the indentation, the statement, the name in its last argument.
	freeCall  = regexp.MustCompile(`^(\s+)([\w.>-]*(?i:free|delete|deallocate)\w*\s*\((?:.*[(,) ])?&?([A-Za-z_]\w*)[^,() ]*\s*\);)`)
	allocCall = regexp.MustCompile(`(?i)alloc(?:a|ate)?\s*\(`)
	condition = regexp.MustCompile(`\b(?:for|while)\s*\(|\bif\s*\(.*(?i:size|len|count|max|end|avail)`)
	bound     = regexp.MustCompile(`[\w)\]] ?(<|>=?) ?[\w(]`)
	label     = regexp.MustCompile(`^\s*(?:else|case|default|\{|\})`)
)

func rewrite(pattern *regexp.Regexp, replacement string) func(source, int) []edit {
	return func(s source, line int) []edit {
		if !pattern.MatchString(s[line]) {
			return nil
		}
		return []edit{s.edit(line, pattern.ReplaceAllString(s[line], replacement))}
	}
}

// moveFreeUp puts a free before the nearest earlier statement of its function that names the pointer.
func moveFreeUp(s source, line int) []edit {
	call := freeCall.FindStringSubmatch(s[line])
	if call == nil {
		return nil
	}
	name := regexp.MustCompile(`\b` + call[3] + `\b`)
	for above := line - 1; above > 1 && !strings.HasPrefix(s[above], "{"); above-- {
		if name.MatchString(s[above]) && s.startsStatement(above) {
			code := strings.TrimLeft(s[above], " \t")
			moved := s.edit(above, strings.TrimSuffix(s[above], code)+call[2]+" "+code)
			return append([]edit{moved}, rewrite(freeCall, "${1};")(s, line)...)
		}
	}
	return nil
}

func (s source) startsStatement(line int) bool {
	for _, previous := range slices.Backward(s[:line]) {
		if previous = strings.TrimSpace(previous); previous != "" {
			return strings.ContainsAny(previous[len(previous)-1:], ";{}/") && !label.MatchString(s[line])
		}
	}
	return false
}

// shortenSize takes one from the last argument of an allocation.
func shortenSize(s source, line int) []edit {
	text := s[line]
	call := allocCall.FindStringIndex(text)
	if call == nil {
		return nil
	}
	depth := 1
	for i := call[1]; i < len(text); i++ {
		depth += strings.Count(text[i:i+1], "(") - strings.Count(text[i:i+1], ")")
		if depth == 0 {
			size, hadOne := strings.CutSuffix(text[:i], " + 1")
			if !hadOne {
				size += " - 1"
			}
			return []edit{s.edit(line, size+text[i:])}
		}
	}
	return nil
}

// loosenBound moves the first bound of a loop, or of a test of a size, by one.
func loosenBound(s source, line int) []edit {
	text := s[line]
	at := bound.FindStringSubmatchIndex(text)
	if at == nil || !condition.MatchString(text) {
		return nil
	}
	other := map[string]string{"<": "<=", ">": ">=", ">=": ">"}[text[at[2]:at[3]]]
	return []edit{s.edit(line, text[:at[2]]+other+text[at[3]:])}
}
