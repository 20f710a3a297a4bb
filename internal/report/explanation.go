package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

func (p page) explanation(f finding.Finding, isWhole bool) {
	e := f.Explanation
	field := func(name, text string) { p.line("%s %s", p.paint(bold, name+":"), Printable(text)) }
	if e.Start.Summary != f.Title {
		field("Summary", e.Start.Summary)
	}
	field("Object", describeObject(e.Object))
	for _, detail := range [][2]string{{"instruction", e.Object.Instruction}, {"value", e.Object.Value}, {"block", e.Object.Block}} {
		if detail[1] != "" {
			p.line("  %s: %s", detail[0], Printable(detail[1]))
		}
	}
	field("Hypotheses", strings.Join(e.Start.Hypotheses, "; or "))
	cause := f.Causes[0]
	p.line("%s", p.paint(bold, "Chain:"))
	var chain []finding.Step
	for _, s := range e.Chain(cause.Step) {
		chain = append(chain, finding.Step{Location: s.Location(), Message: s.Explain})
	}
	p.trace(chain)
	p.line("%s %s", p.paint(red, "Root cause:"), Printable(describeCause(cause)))
	field("Suggested fix", cause.Fix)
	const mostOthers = 3
	for i, other := range f.Causes[1:] {
		if i == 0 {
			p.line("%s", p.paint(bold, "Less likely:"))
		}
		if i < mostOthers || isWhole {
			p.line("  %s", Printable(describeCause(other)))
		}
	}
	if isWhole {
		p.line("%s", p.paint(bold, "Tree:"))
		p.branches(e.Taint, 0, "  ")
	}
	for i, past := range slices.Concat(e.Start.Similar, e.Start.Background) {
		if i == 0 {
			p.line("%s", p.paint(bold, "From the knowledge base:"))
		}
		p.precedent("  ", past)
	}
	for _, note := range e.Notes {
		field("Note", note)
	}
	p.line("")
}

func describeObject(o finding.Object) string {
	text := fmt.Sprintf("'%s' at %s", o.Expression, LinePlace(o.Location))
	if o.Expression == "" {
		text = "the one of " + LinePlace(o.Location)
	}
	switch {
	case !strings.HasSuffix(o.Expression, o.Field):
		return fmt.Sprintf("%s, which leads to the field '%s' of %s", text, o.Field, cmp.Or(o.Type, "a struct"))
	case o.Field != "":
		return fmt.Sprintf("%s: the field '%s' of %s", text, o.Field, cmp.Or(o.Type, "a struct"))
	case o.Type != "":
		return text + ": a " + o.Type
	}
	return text
}

func describeCause(c finding.Cause) string {
	return fmt.Sprintf("%s in %s: %s%s", LinePlace(c.Location), c.Function, c.Reason, byModel(c.Model))
}

func byModel(name string) string {
	if name == "" {
		return ""
	}
	return " (by " + name + ")"
}

func describeStep(s finding.TaintStep) string {
	text := s.Explain + byModel(s.Model)
	if s.Abandoned != "" {
		return text + " [dead end: " + s.Abandoned + "]"
	} else if s.End {
		return text + " [end]"
	}
	return text
}

func (p page) branches(steps []finding.TaintStep, parent int, indent string) {
	for _, s := range steps[parent:] {
		if s.Parent == parent {
			p.line("%s%s %s %s", indent, Printable(LinePlace(s.Location())), p.paint(faint, s.CurrentFunction), Printable(describeStep(s)))
			p.branches(steps, s.ID, indent+"  ")
		}
	}
}

// writeDOT draws the trees of steps, with the root cause's chain in red.
func writeDOT(w io.Writer, r finding.Report) error {
	p := page{out: bufio.NewWriter(w)}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	p.line("digraph taint {\n  rankdir=BT;\n  node [shape=box, fontname=\"sans-serif\"];")
	for _, f := range r.Findings {
		if f.Explanation == nil {
			continue
		}
		chain := f.Explanation.Chain(f.Causes[0].Step)
		for _, s := range f.Explanation.Taint {
			var look string
			if slices.Contains(chain, s) {
				look = ", color=red, penwidth=2"
			} else if s.Abandoned != "" {
				look = ", style=dashed"
			}
			p.line(`  s%d [label="%s\l%s\l"%s];`, s.ID, escape.Replace(Printable(LinePlace(s.Location())+" in "+s.CurrentFunction)), escape.Replace(Printable(describeStep(s))), look)
			if s.Parent > 0 {
				p.line("  s%d -> s%d [%s];", s.ID, s.Parent, strings.TrimPrefix(look, ", "))
			}
		}
	}
	p.line("}")
	return p.out.Flush()
}

func describeReview(r finding.Review) string {
	text := fmt.Sprintf("%s says %s (%.0f%%): %s", r.Model, r.Verdict, 100*r.Confidence, r.Reasoning)
	if r.Quote != "" {
		text += fmt.Sprintf(" [%s: %s]", LinePlace(r.Location), r.Quote)
	}
	return text
}

func (p page) review(indent string, r *finding.Review) {
	if r != nil {
		p.line("%s%s", indent, Printable(describeReview(*r)))
	}
}
