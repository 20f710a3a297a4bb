package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// edit replaces a line. Switched is the same while the variable planted has the bug's number, and the original otherwise.
type edit struct {
	Line     int    `json:"line"`
	Text     string `json:"text"`
	switched string
}

// bug is a planted one. Its first edit is its cause, in Function.
type bug struct {
	Program  string `json:"program"`
	Number   int    `json:"number"`
	Operator string `json:"operator"`
	File     string `json:"file"`
	Function string `json:"function"`
	Edits    []edit `json:"edits"`
}

var (
	freeCall   = regexp.MustCompile(`^\s*[\w.>-]*(?i:free|delete|deallocate)\w*\s*\((?:.*[(,) ])?([A-Za-z_]\w*)[^,() ]*\s*\);\s*(?:/\*.*\*/)?$`)
	fieldStore = regexp.MustCompile(`^\s*(\w+(?:(?:->|\.)\w+)+) = ([^;]*);\s*(?:/\*.*\*/)?$`)
	allocCall  = regexp.MustCompile(`(?i)(?:alloc(?:ate)?|newvector)\s*\(.*?( \+ 1)?(\)(?:, \w+\))?;)`)
	loopBound  = regexp.MustCompile(`\b(?:for|while) ?\(.*?[\w)\]] (<) [\w(]`)
	nullTest   = regexp.MustCompile(`^(\s*if \()(![\w>.-]+|[\w>.-]+ == NULL)(\).*)`)
	sizeName   = regexp.MustCompile(`(?i)(?:size|len|length|count|cap|top|offset)$`)
	definition = regexp.MustCompile(`^(?:[A-Za-z_][^=;]*?)??\b([A-Za-z_]\w*) ?\([^;()]*(?:\(.*\)[^;()]*)?\)?\s*\{?\s*$`)
)

// mutate gives a bug for each line that an operator fits, numbered after so many. No operator adds or removes a line.
func mutate(lines []string, random *rand.Rand, after int) (bugs []bug) {
	function, isTaken := "", map[int]bool{}
	for at, line := range lines {
		if match := definition.FindStringSubmatch(line); match != nil {
			function = match[1]
		}
		options := mutations(lines, at, fmt.Sprintf("(planted == %d)", after+len(bugs)+1))
		if len(options) == 0 || function == "" || strings.HasSuffix(line, `\`) {
			continue
		}
		b := options[random.IntN(len(options))]
		if !slices.ContainsFunc(b.Edits, func(e edit) bool { return isTaken[e.Line] }) {
			b.Number, b.Function, isTaken[b.Edits[0].Line], isTaken[at+1] = after+len(bugs)+1, function, true, true
			bugs = append(bugs, b)
		}
	}
	return bugs
}

func mutations(lines []string, at int, isOn string) (all []bug) {
	line := lines[at]
	statement := func(at int, text string) edit {
		return edit{at + 1, text, fmt.Sprintf("{ if %s { %s } else { %s } }", isOn, text, lines[at])}
	}
	add := func(operator string, edits ...edit) { all = append(all, bug{Operator: operator, Edits: edits}) }
	if call := freeCall.FindStringSubmatch(line); call != nil && startsStatement(lines, at) {
		add("drop-free", statement(at, ""))
		add("double-free", statement(at, line+" "+strings.TrimSpace(line)))
		for above := at - 1; above > max(0, at-8) && !strings.HasPrefix(lines[above], "{"); above-- {
			if regexp.MustCompile(`\b`+call[1]+`\b`).MatchString(lines[above]) && startsStatement(lines, above) {
				early := edit{above + 1, line + " " + strings.TrimSpace(lines[above]), "if " + isOn + " { " + line + " } " + lines[above]}
				add("early-free", early, statement(at, ""))
				add("early-free", early, statement(at, ""))
				break
			}
		}
	}
	if m := allocCall.FindStringSubmatchIndex(line); m != nil {
		plain := line[:m[4]] + " - 1" + line[m[4]:]
		if m[2] >= 0 {
			plain = line[:m[2]] + line[m[4]:]
		}
		return []bug{{Operator: "short-size", Edits: []edit{{at + 1, plain, line[:m[4]] + " - " + isOn + line[m[4]:]}}}}
	}
	if store := fieldStore.FindStringSubmatch(line); store != nil && startsStatement(lines, at) {
		indent := line[:len(line)-len(strings.TrimSpace(line))]
		if add("drop-store", statement(at, "")); sizeName.MatchString(store[1]) {
			add("wrong-size", statement(at, indent+store[1]+" = "+store[2]+" + 1;"))
		} else if store[2] != "NULL" && store[2] != "0" {
			add("zero-store", statement(at, indent+store[1]+" = 0;"))
		}
	}
	if m := loopBound.FindStringSubmatchIndex(line); m != nil {
		add("loose-bound", edit{at + 1, line[:m[3]] + "=" + line[m[3]:], line[:m[3]] + " " + isOn + " +" + line[m[3]:]})
	}
	if m := nullTest.FindStringSubmatch(line); m != nil {
		add("drop-check", edit{at + 1, m[1] + "0" + m[3], m[1] + "!" + isOn + " && " + m[2] + m[3]})
	}
	return all
}

func startsStatement(lines []string, at int) bool {
	for _, previous := range slices.Backward(lines[:at]) {
		if previous = strings.TrimSpace(previous); previous != "" {
			own := strings.TrimSpace(lines[at])
			return strings.ContainsAny(previous[len(previous)-1:], ";{}/") && !strings.HasPrefix(own, "else") && !strings.HasPrefix(own, "case") && !strings.HasPrefix(own, "}")
		}
	}
	return false
}
