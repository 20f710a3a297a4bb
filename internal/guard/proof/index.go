package proof

import (
	"fmt"
	"slices"

	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/guard/shadow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// compareIndexes replaces the check of an access to a known object by one comparison of its index.
func (p *prover) compareIndexes() {
	open := map[int32]int{}
	for _, i := range p.open() {
		open[p.checks[i].ID] = i
	}
	p.withLiveLocals(func(id int32, live locals) {
		i, isOpen := open[id]
		if !isOpen {
			return
		}
		for _, at := range p.pointers(p.checks[i].Address, p.Instrs[id].Block) {
			if test, name, ok := p.indexTest(at, p.checks[i].Size, live); ok {
				p.cover(Test{At: id, Parts: []llvm.Test{test}}, []int{i}, Outcome{Compared, "its index is compared with the size of " + name, -1})
				return
			}
		}
	})
}

func (p *prover) indexTest(at pointer, size int64, live locals) (test llvm.Test, name string, ok bool) {
	// The code generator would take such a comparison for granted.
	if slices.ContainsFunc(at.offset.Terms, func(t scalar.Term) bool {
		return t.Value.Kind == ir.Result && scalar.WidensArgument(&p.Instrs[t.Value.Index])
	}) {
		return test, "", false
	}
	if o, known := p.objectOf(at, live); known {
		index, count := indexInto(o, at.offset, size)
		// A caller's room may be no more than its object's last element.
		return llvm.Test{Quick: []*llvm.Code{index.Is(ir.ULess, llvm.Number(count))}}, o.name, count > 1 && at.base.Kind != ir.Argument
	}
	if at.base.Kind != ir.GlobalAddress || p.module.poisonsByHand || p.Module.Globals[at.base.Index].Linkage != ir.Declared {
		return test, "", false
	}
	// A declaration may be wrong. The count stays 0 until the first use has found the whole global addressable.
	global := p.Module.Globals[at.base.Index]
	index, count := indexInto(object{end: global.Size}, at.offset, size)
	measured := llvm.Variable(fmt.Sprintf("__memward_count.%d.%d", at.base.Index, count), 2)
	return llvm.Test{
		Quick: []*llvm.Code{index.Is(ir.ULess, measured.Load(8, false))},
		Slow:  index.Is(ir.ULess, shadow.Measure(measured, llvm.Value(at.base, false), global.Size, count)),
	}, "the global " + global.SourceName, count > 0
}

// indexInto returns a word that is below count, without sign, only if an access at an offset is inside an object.
func indexInto(o object, offset scalar.Sum, size int64) (index *llvm.Code, count int64) {
	lo, hi := o.first-offset.K, o.end-size-offset.K
	switch terms := offset.Terms; {
	case hi < lo || max(offset.K, -offset.K) > 1<<40:
		return llvm.Number(0), 0
	case len(terms) == 0 && lo <= 0 && hi >= 0:
		return llvm.Number(0), 1
	case len(terms) == 1 && terms[0].Scale > 1 && lo <= 0 && hi >= 0:
		unit := terms[0]
		lo, hi, unit.Scale = lo/unit.Scale, hi/unit.Scale, 1
		return codeOf([]scalar.Term{unit}, -lo), hi - lo + 1
	}
	return codeOf(offset.Terms, -lo), hi - lo + 1
}
