package exec

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
)

// widening makes a state at a loop's header stand for any later iteration.
type widening struct {
	*activation
	s    *state
	loop *flow.Loop
	// stored lists, for each promoted variable or phi that the loop assigns, the values that it is given.
	stored map[int32][]ir.Value
	writes *flow.Writes
	// exposed keeps each source from being followed more than once.
	exposed map[exposedRoot]bool
	// spared is what is not to be done to anything.
	spared heap.Exposure
	// blind says that the loop writes to places that could not be told.
	blind bool
	// forgetsFlag says that a number is forgotten which may be the program's record of having freed a block.
	forgetsFlag bool
}

type exposedRoot struct {
	root   ir.Value
	loaded bool
	how    heap.Exposure
}

func (a *activation) newWidening(s *state, loop *flow.Loop) *widening {
	a.result.Steps += len(loop.Stores) + len(loop.Assigned)
	return &widening{
		activation: a, s: s, loop: loop, stored: a.assignments(loop),
		writes: a.World.Flow.LoopWrites(a.proc, loop), exposed: map[exposedRoot]bool{},
	}
}

// handOver gives up the blocks that a loop would have stored or passed on, when it did not run at all because
// of a count in memory. That count is seldom zero, and the block is then no leak.
func (a *activation) handOver(s *state, loop *flow.Loop) {
	w := a.newWidening(s, loop)
	w.spared = heap.Wiped
	for _, id := range loop.Stores {
		w.effects(id)
	}
}

// widen gives each induction variable its closed form, start + step × counter, and forgets whatever else the
// loop can change. Blocks that the loop may free or keep are given up, so that they neither leak nor dangle.
func (a *activation) widen(s *state) {
	loop := s.round.loop
	w := a.newWidening(s, loop)
	var forget []func()
	for _, id := range loop.Stores {
		forget = append(forget, w.effects(id)...)
	}
	live := a.body.LiveIn[loop.Header]
	updated := slices.Clone(s.registers)
	for _, variable := range loop.Assigned {
		if slot := a.body.Slot[variable]; slot >= 0 && live.Has(slot) {
			updated[slot] = w.variable(variable, s.registers[slot])
		}
	}
	for _, apply := range forget {
		apply()
	}
	if w.blind {
		s.Clobber(w.writes)
	}
	s.registers = updated
	if w.forgetsFlag {
		s.DoubtReleases()
	}
}

// keepChain lets the nodes that a loop has linked so far stand for all that it will: only its counters move on.
// Widening gives a list up, and a loop of known length has no earlier exit to show what becomes of it.
func (a *activation) keepChain(s *state) *state {
	for _, induction := range s.round.loop.Inductions {
		if slot := a.body.Slot[induction.Variable]; s.registers[slot] != nil && !s.registers[slot].Has(expr.Objects) {
			s.registers[slot] = a.Pool.AddScaled(s.registers[slot], a.counter(s.round), induction.Step)
		}
	}
	// The list is shorter than the counters say, so running off its end is no evidence.
	s.assume(a.Pool.Truth(a.Fresh(expr.Havoc, expr.Signed(1))), solver.Callee)
	return s
}

func (a *activation) assignments(loop *flow.Loop) map[int32][]ir.Value {
	stored := map[int32][]ir.Value{}
	for _, index := range loop.Blocks {
		block := a.proc.Blocks[index]
		for id := block.First; id < block.End; id++ {
			switch in := &a.proc.Instrs[id]; {
			case in.Op == ir.Phi:
				stored[id] = in.Args
			case in.Op == ir.Store && in.Args[0].Kind == ir.Result && a.body.Promoted[in.Args[0].Index]:
				stored[in.Args[0].Index] = append(stored[in.Args[0].Index], in.Args[1])
			}
		}
	}
	return stored
}

// variable returns a variable's value in the closed round.
func (w *widening) variable(variable int32, now *expr.Expr) *expr.Expr {
	shape := w.proc.Instrs[variable].Shape
	if values := w.stored[variable]; len(values) > 0 {
		shape = values[0].Shape
	}
	at := slices.IndexFunc(w.loop.Inductions, func(i flow.Induction) bool { return i.Variable == variable })
	switch {
	case now != nil && at >= 0 && depthOf(w.Loops).closedForms:
		value := w.Pool.AddScaled(now, w.counter(w.s.round), w.loop.Inductions[at].Step)
		if shape.Bits < 32 {
			return w.Pool.Wrap(value, int64(shape.Bits))
		}
		return value
	case now != nil && shape.Class == ir.Pointer && w.onlyMoves(variable):
		return w.Pool.Add(now, w.Fresh(expr.Havoc, expr.Signed(32), w.counter(w.s.round)))
	case shape.Class == ir.Pointer:
		w.expose(ir.Value{Kind: ir.Result, Index: variable}, 0, heap.Escaped|heap.Wiped)
	}
	w.forgetsFlag = w.forgetsFlag || shape.Class == ir.Int
	return w.unknown(shape, expr.Havoc, w.counter(w.s.round), now)
}

// onlyMoves reports whether the loop only ever moves a pointer within what it points into.
func (w *widening) onlyMoves(variable int32) bool {
	return !slices.ContainsFunc(w.stored[variable], func(v ir.Value) bool {
		root, loads := w.body.Root(v)
		return loads > 0 || root.Kind != ir.Result || root.Index != variable
	})
}

// effects plans what forgets an instruction's writes. The places are worked out before anything is forgotten.
func (w *widening) effects(id int32) (forget []func()) {
	in := &w.proc.Instrs[id]
	if in.Op == ir.Store || in.Op == ir.Exchange || in.Op == ir.CompareSwap {
		value := in.Args[len(in.Args)-1]
		if value.Shape.Class == ir.Pointer {
			w.exposeValue(value, heap.Escaped)
		}
		w.forgetsFlag = w.forgetsFlag || value.Kind == ir.Constant && value.Shape.Class == ir.Int
		return []func(){w.overwrite(in.Args[0], value.Shape, w.World.Flow.ClassOf(w.proc, id))}
	}
	effects, args := w.World.Flow.CallEffects(w.proc, id), in.Args
	library := false
	if in.Op != ir.Assembly {
		library = in.Args[0].Kind == ir.FunctionAddress && w.Models[w.proc.Unit.Procs[in.Args[0].Index].ID] != nil
		args = args[1:]
	}
	w.blind = w.blind || effects.Unknown || effects.Writes != nil && !library
	for i, arg := range args {
		how := exposure(effects, i)
		if arg.Shape.Class != ir.Pointer || how == 0 {
			continue
		}
		if library && how&heap.Wiped != 0 {
			how &^= heap.Wiped
			forget = append(forget, w.overwrite(arg, ir.Shape{}, 0))
		}
		w.exposeValue(arg, how)
	}
	return forget
}

// overwrite plans to forget what an address may point to. A shape of no bits is a write of unknown length.
func (w *widening) overwrite(address ir.Value, shape ir.Shape, class flow.Class) func() {
	place, exact := w.place(address, 0)
	if place == nil {
		w.blind = true
		w.exposeValue(address, heap.Wiped)
		return func() {}
	}
	if exact && shape.Bits > 0 {
		return func() {
			old := w.s.Peek(place, heap.Scalar{Size: shape.Size(), Class: class, Pointer: shape.Class == ir.Pointer})
			if shape.Class == ir.Pointer {
				w.s.Expose(old, heap.Escaped|heap.Wiped, nil)
			}
			w.s.Store(place, w.unknown(shape, expr.Havoc, w.counter(w.s.round)), shape.Size(), class)
		}
	}
	size := int64(0)
	r, offset := w.s.Locate(place)
	if bound, ok := w.body.Bound(address); ok && offset.Op == expr.Const {
		if start, fixed := w.place(bound.Start, 0); fixed {
			place, size = w.Pool.Plus(start, -bound.Before), bound.Size
		}
	}
	if size == 0 && offset.Op != expr.Const || size == 0 && r.Owned() && !w.inMember(address) {
		place = r.Base
	}
	return func() {
		if !r.Dead() {
			w.s.Scramble(place, size, expr.Havoc)
		}
	}
}

// inMember reports whether an address is that of an element of an array member.
func (w *widening) inMember(address ir.Value) bool {
	for address.Kind == ir.Result && w.proc.Instrs[address.Index].Op == ir.Offset {
		in := &w.proc.Instrs[address.Index]
		if in.Member != nil {
			return in.Member.Elements >= 0
		}
		address = in.Args[0]
	}
	return false
}

// place returns what an address is now, leaving out indexes, and whether it stays exactly that.
// It returns nil if the loop may make it point into another object.
func (w *widening) place(v ir.Value, depth int) (address *expr.Expr, exact bool) {
	if v.Kind != ir.Result {
		return w.value(w.s, v), true
	}
	in := &w.proc.Instrs[v.Index]
	switch {
	case depth > 8:
	case in.Op == ir.Offset:
		if base, exact := w.place(in.Args[0], depth+1); base != nil {
			return w.Pool.Plus(base, in.Size), exact && len(in.Scales) == 0
		}
	case in.Op == ir.Copy:
		return w.place(in.Args[0], depth+1)
	case !w.loop.Contains(w.body.LoopOf[in.Block]):
		return w.register(v.Index), true
	case in.Op == ir.Load && in.Args[0].Kind == ir.Result && w.body.Promoted[in.Args[0].Index]:
		if variable := in.Args[0].Index; w.onlyMoves(variable) {
			return w.register(variable), len(w.stored[variable]) == 0
		}
	case in.Op == ir.Load:
		class := w.World.Flow.ClassOf(w.proc, v.Index)
		if holder, exact := w.place(in.Args[0], depth+1); exact && holder != nil && !w.writes.Has(class) {
			return w.s.Load(holder, heap.Scalar{Size: in.Shape.Size(), Class: class, Pointer: true}), true
		}
	}
	return nil, false
}

func (w *widening) register(id int32) *expr.Expr {
	if slot := w.body.Slot[id]; slot >= 0 && slot < w.body.Shared {
		return w.s.registers[slot]
	}
	return nil
}

// exposeValue exposes whatever a pointer in the loop may point to.
func (w *widening) exposeValue(v ir.Value, how heap.Exposure) {
	if how &^= w.spared; how == 0 {
		return
	}
	if place, _ := w.place(v, 0); place != nil {
		w.s.Expose(place, how, w.writes)
		return
	}
	root, loads := w.body.Root(v)
	w.expose(root, loads, how)
}

// expose exposes what is some loads away from a root, following the loop's assignments.
func (w *widening) expose(root ir.Value, loads int, how heap.Exposure) {
	key := exposedRoot{root, loads > 0, how}
	if w.exposed[key] {
		return
	}
	w.exposed[key] = true
	var value *expr.Expr
	if root.Kind == ir.Result {
		value = w.register(root.Index)
	} else {
		value = w.value(w.s, root)
	}
	if value != nil && loads > 0 && how&heap.Escaped != 0 {
		w.s.Expose(value, how&^heap.Escaped|heap.InnerEscaped, w.writes)
	} else if value != nil {
		w.s.Expose(value, how, w.writes)
	}
	if root.Kind != ir.Result {
		return
	}
	sources := slices.Clip(w.stored[root.Index])
	if in := &w.proc.Instrs[root.Index]; (in.Op == ir.Call || in.Op == ir.Invoke) && w.loop.Contains(w.body.LoopOf[in.Block]) {
		effects := w.World.Flow.CallEffects(w.proc, root.Index)
		for i, arg := range in.Args[1:] {
			if (effects.ReturnsArg|effects.KeepsInner)&flow.ArgumentBit(i) != 0 {
				sources = append(sources, arg)
			}
		}
	}
	for _, source := range sources {
		next, more := w.body.Root(source)
		w.expose(next, loads+more, how)
	}
}
