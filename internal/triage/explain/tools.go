package explain

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/llm"
	"github.com/memward/memward/internal/triage/code"
	"github.com/memward/memward/internal/triage/knowledge"
)

// tools only read, and only through the tree, the knowledge base and the dump.
func (c *conversation) tools(ctx context.Context) []llm.Tool {
	all := []llm.Tool{
		{Name: "read_file", Description: "Read a source file from its start.", Parameters: []string{"file string"}, Run: c.readFile},
		{Name: "read_file_by_linenum", Description: "Read the lines around one. The range is 10 by default.", Parameters: []string{"file string", "line integer", "range integer?"}, Run: c.readLines},
		{Name: "get_source_code", Description: "Read a function, by its name, by name+0xoffset, or by an address in the binary.", Parameters: []string{"function string"}, Run: c.readFunction},
		{Name: "find_callers", Description: "List the lines that call a function.", Parameters: []string{"function string"}, Run: c.finder("function", `\b%s\s*\(`)},
		{Name: "find_writers", Description: "List the lines that assign, change or free a field of that name, or take its address.", Parameters: []string{"field string"},
			Run: c.finder("field", `(?:->|\.)%s(?:\[.*\])?\s*(?:[-+|&^*/]?=(?:[^=]|$)|\+\+|--)|(?:[^&]&|(?i:free)\w*\().*(?:->|\.)%[1]s\b`)},
		{Name: "data_flow_slice", Description: "List the statements that a variable on a line may have its value from.", Parameters: []string{"file string", "line integer", "variable string"}, Run: c.slice},
		{Name: "search_knowledge", Description: "Find past crashes, their fixes, and documents about a function.", Parameters: []string{"function string"}, Run: func(a llm.Arguments) (string, error) {
			similar, background, err := c.search(ctx, crash.Report{Kind: c.Report.Kind, Stack: crash.Stack{{Function: a.Text("function")}}})
			return describePrecedents(slices.Concat(similar, background)), err
		}},
	}
	if c.Dump != nil && c.Model.SharesDump {
		all = append(all, llm.Tool{
			Name: "read_object", Description: "Read a variable of a function on the stack from the dump, such as a->b[2].c or *a.", Parameters: []string{"function string", "expression string"},
			Run: func(a llm.Arguments) (string, error) {
				o, err := c.evaluate(a.Text("function"), a.Text("expression"))
				if err != nil {
					return "", err
				}
				return c.Dump.Show(o), nil
			},
		})
	}
	return all
}

func (c *conversation) fileOf(a llm.Arguments) (string, error) {
	if path := c.Tree.Find(a.Text("file")); path != "" {
		return path, nil
	}
	return "", errors.New("the source has no such file, or several of that name")
}

func (c *conversation) readFile(a llm.Arguments) (string, error) {
	const mostLines = 1000
	path, err := c.fileOf(a)
	return c.Tree.File(path).Numbered(1, mostLines), err
}

func (c *conversation) readLines(a llm.Arguments) (string, error) {
	path, err := c.fileOf(a)
	around := a.Number("range")
	if around <= 0 {
		around = 10
	}
	return c.Tree.File(path).Numbered(a.Number("line")-around, a.Number("line")+around), err
}

func (c *conversation) readFunction(a llm.Arguments) (string, error) {
	const mostShown, mostLines = 3, 300
	name, _, _ := strings.Cut(a.Text("function"), "+")
	var places []finding.Location
	if address, err := strconv.ParseUint(name, 0, 64); err == nil {
		for _, binary := range c.Binaries.Given() {
			for _, call := range binary.Frames(address) {
				if call.File = c.Tree.Find(call.File); call.File != "" {
					places = append(places, call)
				}
			}
		}
	} else if code.ShortName(name) != "" {
		places = c.Tree.Definitions(name, c.Object.File)
	}
	var text strings.Builder
	for _, place := range places[:min(len(places), mostShown)] {
		fmt.Fprintf(&text, "%s:%d\n%s", c.Tree.Relative(place.File), place.Line, c.Tree.File(place.File).Around(place.Line, mostLines))
	}
	return text.String(), nil
}

func (c *conversation) finder(parameter, pattern string) func(llm.Arguments) (string, error) {
	const longestName = 200
	return func(a llm.Arguments) (string, error) {
		names := code.Identifier.FindAllString(a.Text(parameter), -1)
		if names == nil || len(names[len(names)-1]) > longestName {
			return "", fmt.Errorf("give the name of a %s", parameter)
		}
		name := names[len(names)-1]
		var text strings.Builder
		for _, place := range c.Tree.Search(name, regexp.MustCompile(fmt.Sprintf(pattern, name)), c.Object.File) {
			fmt.Fprintf(&text, "%s:%d in %s: %s\n", c.Tree.Relative(place.File), place.Line, place.Function, strings.TrimSpace(c.Tree.File(place.File).Line(place.Line)))
		}
		return text.String(), nil
	}
}

func (c *conversation) slice(a llm.Arguments) (string, error) {
	path, err := c.fileOf(a)
	return c.listSteps(c.index.Slice(finding.Location{File: path, Line: a.Number("line")}, a.Text("variable"))), err
}

// describePrecedents leaves out the text of reports, which may have come from dumps.
func describePrecedents(all []finding.Precedent) string {
	var text strings.Builder
	for _, p := range all {
		if fmt.Fprintf(&text, "%s: %s\n", p.Type, p.Title); p.Type != knowledge.Report {
			fmt.Fprintf(&text, "%.800s\n", p.Analysis)
		}
		if p.Fix != nil && p.Fix.Commit != "" {
			fmt.Fprintf(&text, "Fixed by: %s\n%.1200s\n", p.Fix.Subject, p.Fix.Diff)
		}
	}
	return text.String()
}
