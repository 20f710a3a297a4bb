package code

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Identifier matches a name in C.
var Identifier = regexp.MustCompile(`\b[A-Za-z_]\w*`)

// File is a source file. Lines count from 1.
type File struct {
	Functions   []Function
	lines, code []string
}

// Function is a definition: the lines of its name, and of its two braces.
type Function struct {
	Name              string
	First, Body, Last int
}

var notCode = regexp.MustCompile(`/\*(?s:.*?)\*/|//.*|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'|(?m:^)[ \t]*#(?:.*\\\n)*.*`)

// Parse finds functions by braces alone, so that it needs no headers.
func Parse(content []byte) *File {
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	code := notCode.ReplaceAllFunc([]byte(text), func(part []byte) []byte {
		blank := slices.Clone(part)
		for i, c := range blank {
			if c != '\n' {
				blank[i] = ' '
			}
		}
		return blank
	})
	return &File{functionsOf(string(code)), strings.Split(text, "\n"), strings.Split(string(code), "\n")}
}

func functionsOf(code string) (all []Function) {
	line, depth, headingAt := 1, 0, 0
	for at := range len(code) {
		switch c := code[at]; {
		case c == '\n':
			line++
		case c == '{' && depth > 0:
			depth++
		case c == '}' && depth > 0:
			// The branches of an #if may each open a brace, so one in the first column ends a function.
			if depth--; depth == 0 || code[at-1] == '\n' {
				all[len(all)-1].Last, depth, headingAt = line, 0, at+1
			}
		case c == '{':
			if name, nameAt := nameIn(code[headingAt:at]); name != "" {
				all, depth = append(all, Function{name, line - strings.Count(code[headingAt+nameAt:at], "\n"), line, line}), 1
			}
			headingAt = at + 1
		case depth == 0 && (c == ';' || c == '}'):
			headingAt = at + 1
		}
	}
	return all
}

var (
	nameAtEnd   = regexp.MustCompile(`((?:\w+::)*(?:operator\s*[^\w\s]+|~?[A-Za-z_]\w*))\s*$`)
	notFunction = regexp.MustCompile(`^(?:__attribute__|noexcept|throw|decltype|alignas|requires|__(?:acquires|releases|must_hold|aligned))$`)
)

// nameIn gives the name before the last list of parameters in the text before a brace.
func nameIn(heading string) (name string, nameAt int) {
	depth, from := 0, 0
	for at := range len(heading) {
		switch c := heading[at]; {
		case c == '(':
			if depth++; depth > 1 {
				continue
			}
			if m := nameAtEnd.FindStringSubmatchIndex(heading[from:at]); m != nil && !notFunction.MatchString(heading[from+m[2]:from+m[3]]) {
				name, nameAt = heading[from+m[2]:from+m[3]], from+m[2]
			}
			from = at
		case c == ')':
			depth--
		case depth > 0:
		case c == '=' && strings.TrimSpace(heading[at+1:]) == "":
			return "", 0
		case c == ':' && strings.HasSuffix(strings.TrimSpace(heading[max(0, at-64):at]), ")"):
			return name, nameAt
		}
	}
	return name, nameAt
}

// ShortName is a function's name without scopes, template arguments and parameters.
func ShortName(name string) string {
	name = strings.ReplaceAll(name, "(anonymous namespace)", "")
	name, _, _ = strings.Cut(name, "(")
	if at := strings.LastIndex(name, "::"); at >= 0 && !strings.HasSuffix(name, ">") {
		name = name[at+len("::"):]
	}
	name, _, _ = strings.Cut(name, "<")
	return strings.TrimSpace(name[strings.LastIndexAny(name, ": ")+1:])
}

// Line is "" for one that is not there.
func (f *File) Line(number int) string { return lineOf(f.lines, number) }

// Code is a line with blanks for comments, literals and directives.
func (f *File) Code(number int) string { return lineOf(f.code, number) }

func lineOf(lines []string, number int) string {
	if number < 1 || number > len(lines) {
		return ""
	}
	return lines[number-1]
}

// FunctionAt has no name if the line is in none.
func (f *File) FunctionAt(line int) Function {
	if at := slices.IndexFunc(f.Functions, func(function Function) bool { return function.First <= line && line <= function.Last }); at >= 0 {
		return f.Functions[at]
	}
	return Function{}
}

// Numbered gives those of some lines that are there.
func (f *File) Numbered(first, last int) string {
	var text strings.Builder
	for line := max(1, first); line <= min(last, len(f.lines)); line++ {
		fmt.Fprintf(&text, "%d: %s\n", line, f.Line(line))
	}
	return text.String()
}

// Around gives the function that a line is in, up to so many lines on each side.
func (f *File) Around(line, most int) string {
	if function := f.FunctionAt(line); function.Name != "" {
		return f.Numbered(max(function.First, line-most), min(function.Last, line+most))
	}
	return f.Numbered(line-most, line+most)
}

// Mentions reports whether a word is in the file's code.
func (f *File) Mentions(word string) bool {
	return slices.ContainsFunc(f.code, func(line string) bool { return strings.Contains(line, word) })
}
