package rewrite

import (
	"slices"

	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/probe"
	"github.com/memward/memward/internal/rewrite/x86"
)

// arranger turns the blocks of one part into pieces.
type arranger struct {
	*trampoline
	function *cfg.Function
	graph    *probe.Graph
	options  Options
	// from and to bound the part's blocks.
	from, to int
	// hasProbe and isLoop have one for each block of the function.
	hasProbe, isLoop []bool
	// sidings has, for a block, the blocks whose probes stand before it. Each is on the taken edge of its block's branch.
	sidings map[int][]int
	// probeOf, branchOf and sidingOf give a block's probe, the piece that ends it, and the piece of its siding.
	probeOf, branchOf, sidingOf map[int]int32
}

// arrange fills and lays out the trampolines of a function.
func arrange(file *elfimage.File, f *cfg.Function, options Options, copyOf map[*cfg.Part]*trampoline) {
	g, isLoop := probe.NewGraph(f.Blocks), make([]bool, len(f.Blocks))
	for i, b := range f.Blocks {
		for _, to := range b.Successors {
			isLoop[to] = isLoop[to] || int(to) <= i && b.Last().Flow == x86.Branch
		}
	}
	hasProbe := g.Choose(options.Policy)
	for _, part := range f.Parts {
		a := arranger{trampoline: copyOf[part], function: f, graph: g, options: options, hasProbe: hasProbe, isLoop: isLoop,
			sidings: map[int][]int{}, probeOf: map[int]int32{}, branchOf: map[int]int32{}, sidingOf: map[int]int32{}}
		a.from, _ = f.BlockAt(part.Start)
		a.to, _ = f.BlockAt(part.End)
		a.fill()
		a.layOut(file)
	}
}

func (a *arranger) fill() {
	blocks := a.function.Blocks
	for i := a.from; i < a.to; i++ {
		if a.hasProbe[i] {
			a.probeOf[i], a.probed = int32(len(a.probed)), append(a.probed, blocks[i].Address())
		}
	}
	if !a.options.Counts {
		a.chooseSidings()
	}
	a.pieces = make([]piece, 0, len(a.part.Sweep)+2*len(a.probeOf)+2)
	if a.from < a.to && blocks[a.from].IsPad {
		a.aside(&blocks[a.from].Insts[0], spacer, 1)
	}
	if a.stub != 0 && a.from < a.to {
		a.aside(&blocks[a.from].Insts[0], shortcut, x86.JumpUnlessHoldsLength)
	}
	for i := a.from; i < a.to; i++ {
		a.addSidings(i)
		a.addBlock(i)
	}
	for block, siding := range a.sidingOf {
		a.pieces[a.branchOf[block]].number = siding
	}
}

// chooseSidings takes probes off the straight path: one that is only needed when a branch jumps forward goes on that edge.
// Compilers lay code out so that few such branches are taken. A siding needs a gap in the code at which the stack is as
// at its branch, so that the unwinding tables hold for it.
func (a *arranger) chooseSidings() {
	blocks, stateAt := a.function.Blocks, func(uint64) int { return 0 }
	if a.part.Frame != nil {
		stateAt = a.part.Frame.States()
	}
	isGap := func(i int) bool {
		return i > a.from && i < a.to && !blocks[i-1].Last().Flow.Continues() && !blocks[i].IsPad
	}
	gaps := map[int][]int{}
	for i := a.from; i < a.to; i++ {
		if isGap(i) {
			state := stateAt(blocks[i].Address())
			gaps[state] = append(gaps[state], i)
		}
	}
	for i := a.from; i < a.to; i++ {
		branch := blocks[i].Last()
		escape, exists := a.graph.OnlyEscape(i)
		if !a.hasProbe[i] || !exists || branch.Flow != x86.Branch || blocks[escape].Address() != branch.Target {
			continue
		}
		gap, fitting := int(escape), gaps[stateAt(branch.Address)]
		if !isGap(gap) {
			if len(fitting) == 0 || a.part.Has(branch.Target) && gap <= i {
				continue
			}
			after, _ := slices.BinarySearch(fitting, i+1)
			gap = fitting[min(after, len(fitting)-1)]
		}
		a.sidings[gap], a.sidingOf[i] = append(a.sidings[gap], i), elsewhere
	}
}

func (a *arranger) aside(at *x86.Inst, kind pieceKind, length uint8) {
	a.pieces = append(a.pieces, piece{Inst: at, kind: kind, length: length, number: elsewhere, isAside: true})
}

// addSidings adds those that stand before a block. The last that leads to it needs no jump.
func (a *arranger) addSidings(gap int) {
	here, sidings := &a.function.Blocks[gap].Insts[0], a.sidings[gap]
	targetOf := func(block int) uint64 { return a.function.Blocks[block].Last().Target }
	if i := slices.IndexFunc(sidings, func(block int) bool { return targetOf(block) == here.Address }); i >= 0 {
		sidings[i], sidings[len(sidings)-1] = sidings[len(sidings)-1], sidings[i]
	}
	for i, block := range sidings {
		a.sidingOf[block] = int32(len(a.pieces))
		a.aside(here, mark, x86.MarkLength)
		if a.pieces[len(a.pieces)-1].number = a.probeOf[block]; i < len(sidings)-1 || targetOf(block) != here.Address {
			a.aside(x86.JumpAt(here.Address, targetOf(block)), jump, 0)
		}
	}
}

func (a *arranger) addBlock(i int) {
	b := &a.function.Blocks[i]
	if a.isLoop[i] && b.Address()%alignment == 0 && !b.IsPad {
		a.aside(&b.Insts[0], align, 0)
	}
	site, kind := a.siteOf(i)
	addProbe := func(at *x86.Inst) {
		p := piece{Inst: at, kind: kind, number: a.probeOf[i], length: x86.MarkLength}
		if kind == count {
			p.length = x86.CountLength
		}
		a.pieces = append(a.pieces, p)
	}
	for at := range b.Insts {
		if at == site {
			addProbe(&b.Insts[at])
		}
		a.pieces = append(a.pieces, piece{Inst: &b.Insts[at], number: elsewhere})
	}
	if _, hasSiding := a.sidingOf[i]; hasSiding {
		a.branchOf[i] = int32(len(a.pieces) - 1)
	}
	last := &b.Insts[len(b.Insts)-1]
	if site == len(b.Insts) {
		addProbe(last)
	}
	// Even after a call that is thought never to return.
	if last.Flow.Continues() && (i+1 == a.to || a.function.Blocks[i+1].Address() != last.End()) {
		a.aside(x86.JumpAt(last.End(), last.End()), jump, 0)
	}
}

// siteOf says before which of a block's instructions its probe goes, or -1 for none. That is the start, behind any
// endbr64, or else the end, where the probe is only needed if a branch is not taken.
func (a *arranger) siteOf(i int) (before int, kind pieceKind) {
	b, start := &a.function.Blocks[i], 0
	if _, hasSiding := a.sidingOf[i]; hasSiding || !a.hasProbe[i] {
		return -1, mark
	}
	if b.Insts[0].Is(x86.Landing) {
		start++
	}
	if !a.options.Counts {
		if escape, exists := a.graph.OnlyEscape(i); exists && b.Last().Flow == x86.Branch && a.function.Blocks[escape].Address() == b.Last().End() {
			return len(b.Insts), mark
		}
		return start, mark
	}
	for at := start; at < len(b.Insts); at++ {
		if (at == start || b.Insts[at-1].Is(x86.ReadsFlags)) && areFlagsDead(a.function, i, at) {
			return at, count
		}
	}
	return start, setOne
}

// areFlagsDead follows the only path from an instruction, for a few blocks. By the ABI, no flag passes a call or a return.
func areFlagsDead(f *cfg.Function, block, from int) bool {
	const farthest = 4
	for range farthest {
		b := &f.Blocks[block]
		for _, in := range b.Insts[from:] {
			switch {
			case in.Is(x86.ReadsFlags):
				return false
			case in.Is(x86.SetsFlags) || in.Flow == x86.Call || in.Flow == x86.IndirectCall || in.Flow == x86.Return:
				return true
			}
		}
		if len(b.Successors) != 1 || b.Leaves {
			return len(b.Successors) == 0
		}
		block, from = int(b.Successors[0]), 0
	}
	return false
}
