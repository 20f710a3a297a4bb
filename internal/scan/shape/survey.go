package shape

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
)

type usedLink struct {
	layout *Layout
	offset int64
}

// pointerAccess gives a class a field name, by which a stored analysis recognises it.
type pointerAccess struct{ Class flow.Class }

// survey looks a function over, and reports whether it is worth analysing: it handles lists, or is a small
// helper of those that do, and nothing in it is sure to be out of reach.
func (a *analysis) survey(program *flow.Program, describe func(int32) Callee) bool {
	helps := false
	byName := map[string]*Layout{}
	for id := range int32(len(a.proc.Instrs)) {
		switch in := &a.proc.Instrs[id]; {
		case in.Op == ir.Offset && in.Member != nil && in.Member.Struct != "":
			if byName[in.Member.Struct] == nil {
				byName[in.Member.Struct] = layoutOf(a.proc, in)
			}
			a.layouts[id] = byName[in.Member.Struct]
			a.noteLink(usedLink{a.layouts[id], in.Member.Offset})
		case in.Op == ir.Call || in.Op == ir.Invoke:
			c := describe(id)
			a.callees[id], a.recursive = &c, a.recursive || c.Itself
			a.sawSegment, helps = a.sawSegment || c.Summary.OnLists(), helps || c.Summary != nil || c.Allocates || c.Frees > 0
		case in.Op == ir.Load && in.Shape.Class == ir.Pointer, in.Op == ir.Store && in.Args[1].Shape.Class == ir.Pointer:
			if place := in.Args[0]; place.Kind != ir.Result || !a.body.Promoted[place.Index] {
				a.accesses, helps = append(a.accesses, pointerAccess{program.ClassOf(a.proc, id)}), helps || in.Op == ir.Store
			}
		}
	}
	for _, c := range a.callees {
		if c.Summary == nil && !c.Itself && !c.Effects.NoReturn && a.interferes(c) {
			return false
		}
	}
	a.iterates, a.budget = a.recursive || len(a.body.Loops) > 0, helperBudget
	if len(a.links) > 0 || a.sawSegment {
		a.budget = listBudget
		return !a.recursive || !a.usesTree()
	}
	return helps && len(a.proc.Instrs) <= largestHelper
}

func (a *analysis) noteLink(member usedLink) {
	if l := member.layout; l.linked() && (l.Back == member.offset || slices.Contains(l.Links, member.offset)) && !slices.Contains(a.links, member) {
		a.links = append(a.links, member)
	}
}

// usesTree reports whether the function follows two forward links of one type.
func (a *analysis) usesTree() bool {
	return slices.ContainsFunc(a.links, func(one usedLink) bool {
		return slices.ContainsFunc(a.links, func(other usedLink) bool {
			return one.layout == other.layout && one.offset != other.offset && one.offset != one.layout.Back && other.offset != one.layout.Back
		})
	})
}

// interferes reports whether a callee may write pointers of the sort that the function uses.
func (a *analysis) interferes(c *Callee) bool {
	return !c.Library && slices.ContainsFunc(a.accesses, func(p pointerAccess) bool { return c.Effects.Writes.Has(p.Class) })
}
