package exec

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/solver"
)

// call runs a call, and appends the states that go on after it in the block.
func (a *activation) call(s *state, id int32, in *ir.Instr, next []*state) []*state {
	site := a.Site
	a.supposeThrow(s, id, in)
	a.Site = site
	ends := a.transfer(s, id, in)
	a.summary.Stops = a.summary.Stops || len(ends) == 0
	for _, after := range ends {
		a.Site = site
		result := a.adopt(after, in, after.result)
		after.result = nil
		switch {
		case after.thrown != nil:
			a.unwind(after, in)
			continue
		case in.Shape.Class == ir.Void:
		case result == nil:
			a.set(after, id, a.unknown(in.Shape, expr.Havoc))
		default:
			a.set(after, id, result)
		}
		if in.Op == ir.Invoke {
			a.jump(after, in.Block, a.proc.Blocks[in.Block].Succs[0])
		} else {
			next = append(next, after)
		}
	}
	return next
}

// transfer returns the states in which a call ends, each with its result or exception.
func (a *activation) transfer(s *state, id int32, in *ir.Instr) []*state {
	pointer, args := s.Path.Simplify(a.value(s, in.Args[0])), a.values(s, in.Args[1:])
	if pointer.From(expr.Code.Flag()) {
		return a.callProc(s, a.World.Program.Procs[pointer.K], args)
	}
	if !a.access(s, 0, pointer, callAccess(a.Pool), false) {
		return nil
	}
	a.summary.Coarse = a.summary.Coarse || pointer.Has(expr.FromCaller)
	if target := a.likelyTarget(id, args); target != nil {
		// A caller that passes another function then fits no case, and runs this one for itself.
		if !pointer.Has(expr.FromCaller) || s.assume(a.Pool.Equal(pointer, a.Code(target)), solver.Implied) {
			return a.callProc(s, target, args)
		}
	}
	return a.opaque(s, a.World.Flow.CallEffects(a.proc, id), args, expr.Havoc)
}

// likelyTarget returns the one function that an indirect call can reach, or the allocator among them:
// whatever is put in place of malloc or free has to behave like it.
func (a *activation) likelyTarget(call int32, args []*expr.Expr) *ir.Proc {
	targets, _ := a.World.Flow.Targets(a.proc, call)
	if a.World.Flow.IsVirtual(a.proc, call) {
		return nil
	}
	if len(targets) == 1 {
		return targets[0]
	}
	// A pointer into a block comes from an allocator that keeps a header, and goes to its match.
	if len(args) > 0 && args[0].Op == expr.Sum && args[0].Has(expr.Block.Flag()) {
		return nil
	}
	for _, target := range targets {
		if model.IsReplaceable(target.Name) && len(targets) <= mostHooks && !a.isDestructorHook(call, target) {
			return target
		}
	}
	return nil
}

// mostHooks is the most replacements that an allocator is believed to have.
const mostHooks = 6

// isDestructorHook tells a container's choice of how to dispose of its elements, which may be to do nothing,
// from the program's allocator, which is kept in a global.
func (a *activation) isDestructorHook(call int32, target *ir.Proc) bool {
	root, _ := a.body.Root(a.proc.Instrs[call].Args[0])
	return target.Name == "free" && root.Kind != ir.GlobalAddress
}

// mayBeFatal recognises `if (failed) die("…");` in a call of unknown code. It may not return, though no attribute says so.
func (a *activation) mayBeFatal(s *state) bool {
	call, test := a.Site.Instr(), s.Path.Latest().Site
	block := a.proc.Blocks[call.Block]
	isLiteral := func(v ir.Value) bool { return v.Kind == ir.GlobalAddress && a.proc.Unit.Statics[v.Index].Constant }
	return call.Shape.Class == ir.Void && a.Site.Index == block.End-2 && len(block.Preds) == 1 &&
		test.Proc == a.proc && test.Instr().Op == ir.Branch && slices.ContainsFunc(call.Args, isLiteral)
}

func (a *activation) callProc(s *state, callee *ir.Proc, args []*expr.Expr) []*state {
	if m := a.Models[callee.ID]; m != nil {
		return a.callModel(s, m, args)
	}
	effects := a.World.Flow.Effects[callee.ID]
	if !callee.Defined() {
		if a.mayBeFatal(s) {
			s.assume(a.Pool.Truth(a.Fresh(expr.Havoc, expr.Signed(1))), solver.Callee)
		}
		return a.opaque(s, effects, args, expr.External)
	}
	if a.NoSummaries {
		if a.World.Flow.Recursive[callee.ID] {
			return a.opaque(s, effects, args, expr.Havoc)
		}
		a.budget += budgetPerInstr * len(callee.Instrs)
		return a.runCallee(s, callee, args)
	}
	known := a.Summary(callee, a.analysis.proc)
	if a.worthRunning(s, callee, known, args) {
		return a.runCallee(s, callee, args)
	}
	a.inheritCoarse(s, callee, known, args)
	if known == nil {
		return a.opaque(s, effects, args, expr.Havoc)
	}
	doomed := a.doomedBlocks(s, known, args)
	after := a.apply(s, callee, known, args)
	for _, next := range after {
		a.releaseRest(next, doomed)
	}
	return after
}

// runCallee runs a function in a child activation.
func (a *activation) runCallee(s *state, callee *ir.Proc, args []*expr.Expr) []*state {
	site, caller, before, steps := a.Site, *s, s.Path.Fork(), a.result.Steps
	child := a.activate(callee, a, a.here(s, -1), a.Name())
	child.args, child.held = a.arguments(s, callee, args), s.registers
	for len(child.args) < len(callee.Params) {
		child.args = append(child.args, a.unknown(callee.Params[len(child.args)].Shape, expr.Havoc))
	}
	if !slices.Contains(a.result.Ran, callee) {
		a.result.Ran = append(a.result.Ran, callee)
	}
	exits := child.run(s)
	a.Begin(site, expr.Mix(caller.round.name, -2-int64(steps)))
	exits = a.reduce(exits, a.allowance())
	for _, exit := range exits {
		a.distrust(exit, callee, args, caller.time, exits, exit.Path.FlagsSince(&before))
		exit.registers, exit.round, exit.guessed, exit.leaving = slices.Clone(child.held), caller.round, caller.guessed, caller.leaving
		a.endArea(exit, callee, child.args)
	}
	return exits
}

// passesArea reports whether a function's variable arguments are passed as one more parameter, their address.
func passesArea(proc *ir.Proc) bool {
	return proc.Variadic && strings.HasPrefix(proc.Unit.Triple, "x86_64")
}

// arguments returns what a callee's parameters are bound to.
func (a *activation) arguments(s *state, callee *ir.Proc, args []*expr.Expr) []*expr.Expr {
	fixed := len(callee.Params)
	if !callee.Variadic || len(args) < fixed {
		return slices.Clone(args)
	}
	if !passesArea(callee) {
		for i, arg := range args[fixed:] {
			s.Expose(arg, exposure(a.World.Flow.Effects[callee.ID], fixed+i), nil)
		}
		return slices.Clone(args[:fixed])
	}
	area := a.Pool.Address(expr.Local, int64(a.Name()), a.Site)
	s.Create(heap.Region{Base: area, Kind: heap.Stack, Born: a.here(s, -1)})
	for i, arg := range args[fixed:] {
		s.Store(a.Pool.Plus(area, int64(i)*model.VariadicSlot), arg, model.VariadicSlot, 0)
	}
	return append(slices.Clone(args[:fixed]), area)
}

func (a *activation) endArea(s *state, callee *ir.Proc, bound []*expr.Expr) {
	if passesArea(callee) && len(bound) > len(callee.Params) {
		s.Forget(bound[len(callee.Params)])
	}
}

// exposure returns what code with the effects may do to an argument.
func exposure(effects flow.Effects, argument int) (how heap.Exposure) {
	bit := flow.ArgumentBit(argument)
	if effects.KeepsArg&bit != 0 {
		how |= heap.Escaped
	}
	if effects.KeepsInner&bit != 0 {
		how |= heap.InnerEscaped
	}
	if effects.WritesArg&bit != 0 {
		how |= heap.Wiped
	}
	return how
}

// opaque runs code that is not followed, by what it may do at most.
func (a *activation) opaque(s *state, effects flow.Effects, args []*expr.Expr, origin expr.Origin) []*state {
	a.suffer(s, effects, args)
	if effects.NoReturn {
		return nil
	}
	if shape := a.Site.Instr().Shape; shape.Class != ir.Void {
		s.result = a.unknown(shape, origin, args...)
	}
	return []*state{s}
}

func (a *activation) suffer(s *state, effects flow.Effects, args []*expr.Expr) {
	used := a.resultUsed()
	for i, arg := range args {
		how := exposure(effects, i)
		if effects.ReturnsArg&flow.ArgumentBit(i) != 0 && used {
			how |= heap.Escaped | heap.Wiped
		}
		s.Expose(arg, how, effects.Writes)
	}
	s.Clobber(effects.Writes)
	a.result.Steps += len(s.Regions()) / 2
}

// resultUsed reports whether anything reads the running call's result. Its readers follow it in its block.
func (a *activation) resultUsed() bool {
	id, in := a.Site.Index, a.Site.Instr()
	if slot := a.body.Slot[id]; slot < 0 || slot < a.body.Shared {
		return slot >= 0
	}
	for _, later := range a.proc.Instrs[id+1 : a.proc.Blocks[in.Block].End] {
		if slices.ContainsFunc(later.Args, func(v ir.Value) bool { return v.Kind == ir.Result && v.Index == id }) {
			return true
		}
	}
	return false
}
