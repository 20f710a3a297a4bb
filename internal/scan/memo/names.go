package memo

import (
	"path/filepath"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
)

// names pairs the numbers that a build gives out with names that last from one build to the next.
// A name that does not last costs work, never correctness: it is the digests that vouch for content.
type names struct {
	of  []uint64
	ids map[uint64]int
}

// add names the next number. Namesakes, as in a file that is compiled twice, are told apart by their order.
func (n *names) add(parts ...string) {
	var t text
	t.strings(parts...)
	name := t.word()
	for _, taken := n.ids[name]; taken; _, taken = n.ids[name] {
		name++
	}
	if n.ids == nil {
		n.ids = map[uint64]int{}
	}
	n.ids[name], n.of = len(n.of), append(n.of, name)
}

func nameProcs(program *ir.Program) (n names) {
	for _, proc := range program.Procs {
		n.add(proc.Name, scope(proc.Linkage, proc.Unit))
	}
	return n
}

func nameStatics(program *ir.Program) (n names) {
	for _, static := range program.Statics {
		if isLiteral(static) {
			n.add(string(static.Bytes), scope(static.Linkage, static.Unit), "literal")
		} else {
			n.add(static.Name, scope(static.Linkage, static.Unit))
		}
	}
	return n
}

func nameClasses(facts *flow.Program) (n names) {
	n.add(facts.ClassName(flow.AnyClass))
	for class := range facts.Everything().All() {
		n.add(facts.ClassName(class))
	}
	return n
}

// scope leaves out the folder, so that checkouts in other places share their analyses.
func scope(linkage ir.Linkage, unit *ir.Unit) string {
	if linkage == ir.Private {
		return filepath.Base(unit.Source)
	}
	return ""
}

// isLiteral recognises the constants that the compiler numbers in order of appearance.
func isLiteral(static *ir.Static) bool {
	return static.Linkage == ir.Private && static.Constant && static.SourceName == ""
}
