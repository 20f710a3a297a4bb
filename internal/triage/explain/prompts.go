package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/llm"
)

const (
	systemPrompt = "You find the root cause of a crash in a C or C++ program. Argue from its source: every line that you name is checked. " +
		"End each answer with one JSON object. " + llm.DataRule
	place = `"file_name": "…", "line": 0, "current_function": "…", "variable_name": "a variable on that line", "explain": "one sentence"`

	startPrompt  = `Summarise the crash, and form hypotheses, the likeliest first. Answer: {"summary": "…", "hypotheses": ["…"]}`
	objectPrompt = "Name the variable that is directly at fault, on a line of the crash's stack. Answer: {" + place + "}"
	taintPrompt  = "Trace the bad value backwards, one step at a time, with the tools. Name the assignment, free, call or condition that it has come through last. " +
		"Where there are several, as with callers and conditions, give up to four, in the order of the hypotheses. Set end where the value goes bad.\n" +
		`Answer: {"steps": [{` + place + `, "end": false}]}` + "\n" + `If this way cannot lead to the crash, answer: {"dead_end": "why"}` + "\n"
	causePrompt = "Choose the line that has to change, in a function of those chains. Answer: {" + place + `, "fix": "what to change"}`
)

// briefing starts every conversation.
func (c *conversation) briefing() string {
	const around, mostCauses = 20, 4
	r := c.Report
	var report, analysis strings.Builder
	fmt.Fprintf(&report, "%s\n%s%s%s", r.Title(), c.listStack("Stack", r.Stack), c.listStack("Freed", r.Freed), c.listStack("Allocated", r.Allocated))
	fmt.Fprintf(&analysis, "Object: %s\nHypotheses: %s\n", c.Object.Expression, strings.Join(c.Start.Hypotheses, "; "))
	if c.Dump == nil || c.Model.SharesDump {
		fmt.Fprintf(&report, "%s\n%s\n", r.Heading, strings.Join(slices.DeleteFunc([]string{c.Object.Instruction, c.Object.Value, c.Object.Block}, func(s string) bool { return s == "" }), "; "))
	}
	for _, cause := range c.Causes[:min(len(c.Causes), mostCauses)] {
		fmt.Fprintf(&analysis, "Possible cause: %s:%d in %s: %s\n", c.Tree.Relative(cause.File), cause.Line, cause.Function, cause.Reason)
	}
	return llm.Data("The crash", report.String()) + llm.Data("Source of "+c.Tree.Relative(c.Object.File), c.Tree.File(c.Object.File).Around(c.Object.Line, around)) +
		llm.Data("Analysis so far, which may be wrong", analysis.String())
}

func (c *conversation) listStack(name string, stack crash.Stack) (text string) {
	const mostFrames = 12
	frames := stack.User()
	for _, frame := range frames[:min(len(frames), mostFrames)] {
		text += fmt.Sprintf("  %s %s:%d\n", frame.Function, c.Tree.Relative(frame.File), frame.Line)
	}
	if text == "" {
		return ""
	}
	return name + ":\n" + text
}

func (c *conversation) deadEnds() (text string) {
	for _, s := range c.Taint {
		if s.Model != "" && s.Abandoned != "" {
			text += fmt.Sprintf("%s:%d: %s\n", c.Tree.Relative(s.FileName), s.Line, s.Abandoned)
		}
	}
	if text == "" {
		return ""
	}
	return llm.Data("Dead ends", text)
}

// chains shows each end of the tree, with its way to the crash and its source.
func (c *conversation) chains() (text string) {
	const around = 4
	for _, s := range c.Taint {
		if s.End {
			text += llm.Data("A chain, by "+cmp.Or(s.Model, "analysis"), c.listSteps(c.Chain(s.ID))+c.Tree.File(s.FileName).Around(s.Line, around))
		}
	}
	return text + c.deadEnds()
}

func oneLine(text string) string {
	return strings.TrimSuffix(fmt.Sprintf("%.500s", strings.Join(strings.Fields(text), " ")), ".")
}
