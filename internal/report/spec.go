package report

import "github.com/memward/memward/internal/finding"

func (p page) spec(s finding.Spec) {
	p.line("%s %s", p.paint(bold, LinePlace(s.Location)+":"), p.paint(bold, s.Location.Function))
	if len(s.Lists) > 0 {
		p.listSpecs(s.Lists)
		return
	}
	p.clauses("  ", "requires", s.Requires)
	for i, c := range s.Cases {
		p.line("  case %d", i+1)
		p.clauses("    ", "when    ", c.When)
		p.clauses("    ", "ensures ", c.Ensures)
	}
	switch {
	case s.Outline:
		p.line("  This is an outline: the function may also write, keep or free what it can reach.")
	case len(s.Cases) == 0:
		p.line("  It does not return.")
	}
	p.line("")
}

// listSpecs stands in for a function's cases, which only tell of its first few nodes.
func (p page) listSpecs(specs []finding.ListSpec) {
	for i, spec := range specs {
		p.line("  case %d", i+1)
		p.clauses("    ", "requires", spec.Requires)
		heading := "ensures "
		for _, post := range spec.Ensures {
			p.clauses("    ", heading, post)
			heading = "or      "
		}
	}
	p.line("")
}

func (p page) clauses(indent, heading string, clauses []string) {
	for _, clause := range clauses {
		p.line("%s%s %s", indent, p.paint(faint, heading), Printable(clause))
		heading = padded("", len(heading))
	}
}
