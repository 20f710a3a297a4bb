package exec

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// Limits on what a function asks of its callers.
const (
	mostNeeds     = 32
	needsPerPlace = 3
	needsPerSite  = 20
	heaviestGuard = 90
	deepestNeed   = 2
	longestChain  = 6
)

type needKey struct {
	base, offset, length *expr.Expr
	consumed             bool
}

func keyOf(need *summary.Need) needKey {
	return needKey{need.Base, need.Offset, need.Access.Length, need.Access.Consumed}
}

// wanted reports whether callers should be told of an access.
func (a *activation) wanted(s *state, r *heap.Region, need *summary.Need) bool {
	if a.unused || r.Kind != heap.Foreign || r.Dead() || s.Path.Weight() > heaviestGuard || len(a.summary.Needs) >= 2*mostNeeds ||
		!r.Base.From(expr.Param.Flag()|expr.Initial.Flag()) {
		return false
	}
	if a.covered(r, need) && (!need.Access.Consumed || r.Base.Origin != expr.Param) ||
		a.needs[keyOf(need)] >= needsPerPlace || r.Base.Depth() > deepestNeed {
		return false
	}
	if r.Base.Origin == expr.Initial {
		// The C library's own variables, such as stdout, are always in order.
		if static := a.Static(r.Base.Args[0]); static != nil && static.Linkage == ir.Declared {
			return false
		}
	}
	return true
}

// covered reports whether callers have been told of an access that reaches as far, on this path or on all.
func (a *activation) covered(r *heap.Region, need *summary.Need) bool {
	length := need.Access.Length
	return a.needs[keyOf(need)] > needsPerPlace || length != nil && length.Op == expr.Const && need.Offset.Op == expr.Const &&
		need.Offset.K >= 0 && need.Offset.K+length.K <= int64(r.Reach)
}

// require adds a need under the path's conditions.
func (a *activation) require(s *state, r *heap.Region, need summary.Need) {
	need.Guard, need.After = summary.GuardOf(&s.Path), nil
	if need.Access.Consumed && (r.Changed() || s.Clobbered != nil) && !s.ShowsEntry(r, need.Offset, need.Access.Unit) {
		need.Access.Consumed = false
	}
	for _, freed := range s.Regions() {
		if freed.Kind == heap.Foreign && freed.Dead() && !freed.Doubtful && heap.CallerKnows(freed.Base) && len(need.After) < 2 {
			need.After = append(need.After, freed)
		}
	}
	a.needs[keyOf(&need)]++
	if len(need.Guard) == 0 {
		a.needs[keyOf(&need)] = needsPerPlace + 1
	}
	a.addNeed(need)
	if length := need.Access.Length; length != nil && length.Op == expr.Const && need.Offset.Op == expr.Const && !need.Optional {
		if reach := need.Offset.K + length.K; reach > int64(r.Reach) && reach < 1<<31 {
			s.Edit(r.Base).Reach = int32(reach)
		}
	}
}

// addNeed keeps the last iteration of a long unrolled loop in place of its second, where no limit will drop it.
func (a *activation) addNeed(need summary.Need) {
	var alike []int
	for i, old := range a.summary.Needs {
		if old.Base == need.Base && old.At.Site == need.At.Site && len(old.Guard) == len(need.Guard) && old.Offset.Op == expr.Const {
			alike = append(alike, i)
		}
	}
	if len(alike) < needsPerSite || need.Offset.Op != expr.Const || need.At.Depth() > 1 {
		a.summary.Needs = append(a.summary.Needs, need)
		return
	}
	a.summary.Needs[alike[1]] = need
}

// keepBestNeeds prefers needs that are close to the parameters and hold often. It keeps their order.
func (a *analysis) keepBestNeeds() {
	needs := a.summary.Needs
	if len(needs) <= mostNeeds {
		return
	}
	cost, order := make([]int, len(needs)), make([]int, len(needs))
	earlier := map[*expr.Expr]int{}
	for i, need := range needs {
		cost[i], order[i] = 6*need.Base.Depth()+len(need.Guard)+need.At.Depth()+2*earlier[need.Base], i
		earlier[need.Base]++
		if need.Access.Length == nil || need.Access.Length.Op != expr.Const || need.Offset.Op != expr.Const {
			cost[i] -= 2 * earlier[need.Base]
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(cost[i], cost[j]) })
	a.summary.Needs = nil
	for _, i := range order[mostNeeds:] {
		a.leaveUnchecked(needs[i].At.Last().Site, func() *trace.Chain { return needs[i].At })
	}
	for _, i := range slices.Sorted(slices.Values(order[:mostNeeds])) {
		a.summary.Needs = append(a.summary.Needs, needs[i])
	}
}

// meetNeeds checks a callee's accesses against the caller's memory, and reports whether the path goes on.
func (a *activation) meetNeeds(s *state, call *application) bool {
	for i := range call.summary.Needs {
		if !a.meet(s, call, &call.summary.Needs[i]) {
			return false
		}
	}
	return true
}

func (a *activation) meet(s *state, call *application, callee *summary.Need) bool {
	b := call.peek
	r, start := s.Locate(b.Bind(callee.Base))
	passOn := r.Kind == heap.Foreign && !r.Dead() && !s.IsNull(r)
	leave := func() { a.leaveUnchecked(callee.At.Last().Site, func() *trace.Chain { return call.inside(callee.At) }) }
	deaf := a.unused || !r.Base.From(expr.FromCaller) || s.Path.Weight() > heaviestGuard || len(a.summary.Needs) >= 2*mostNeeds
	if passOn && deaf && len(callee.After) == 0 && (callee.Base.Origin != expr.Param || !a.passesMember(1+int(callee.Base.K))) {
		if !a.unused || r.Fill != heap.Entry {
			leave()
		}
		if len(callee.Guard) == 0 && callee.Access.Length != nil {
			a.survived(s, r, callee)
		}
		return true
	}
	need := summary.Need{Base: r.Base, Offset: a.Pool.Add(start, b.Bind(callee.Offset)), Access: callee.Access.Map(b.Bind), Family: callee.Family, Optional: callee.Optional}
	if need.Access.Length != nil && s.Path.IsZero(need.Access.Length) {
		return true
	}
	operand := -1
	if callee.Base.Origin == expr.Param {
		operand = 1 + int(callee.Base.K)
	}
	// The callee has checked its own members. A pointer to one of the caller's is checked here.
	if need.Access.InMember = nil; operand > 0 && need.Access.Length != nil {
		need.Access = a.inMember(s, operand, a.Pool.Add(r.Base, need.Offset), need.Access)
	}
	for _, freed := range callee.After {
		if other, _ := s.Locate(b.Bind(freed.Base)); other.Base == r.Base && !r.Dead() && (r.Kind == heap.Heap || passOn) {
			dead := *r
			dead.Died, r = call.inside(freed.Died), &dead
		}
	}
	unguarded := a.inspect(s, r, &need)
	a.tally(s, r, operand, callee.At, unguarded)
	suspect := len(unguarded) > 0
	passOn = s.Path.Weight()+callee.Guard.Weight() <= heaviestGuard && a.wanted(s, r, &need) && callee.At.Depth() < longestChain
	if !passOn && !a.accountedFor(r, &need) {
		leave()
	}
	if !suspect && !passOn {
		if len(callee.Guard) == 0 {
			a.survived(s, r, &need)
		}
		return true
	}
	probe := a.under(s, call, callee.Guard)
	if probe == nil {
		return true
	}
	need.At = call.inside(callee.At)
	need.At.Operand = int32(operand)
	if problems := a.inspect(probe, r, &need); suspect && len(problems) > 0 {
		a.doubt(need.At)
		problems = slices.DeleteFunc(problems, func(p checker.Problem) bool { return p.Margin != nil && lostTrack(s, probe) })
		for i := range problems {
			problems[i].Guarded = problems[i].Margin != nil && probe.Path.FlagsSince(&s.Path)&expr.CallerHeap != 0
		}
		if !a.raise(s, probe, problems, need.At) {
			return false
		}
	}
	if passOn && probe.Path.Weight() <= heaviestGuard {
		a.require(probe, r, need)
	}
	if probe == s {
		a.survived(s, r, &need)
	}
	return true
}

// lostTrack reports whether a callee's guard depends on what the analysis lost, which may be the very test
// that keeps an access in bounds.
func lostTrack(s, probe *state) bool { return probe.Path.FlagsSince(&s.Path)&expr.Imprecise != 0 }

// accountedFor reports whether an access that callers are not told of has been judged all the same.
func (a *activation) accountedFor(r *heap.Region, need *summary.Need) bool {
	return cleared(r, need) && (r.Kind != heap.Foreign || a.unused || a.covered(r, need))
}

// leaveUnchecked notes an access that neither this function nor its callers can judge, with the first way found to it.
func (a *analysis) leaveUnchecked(site trace.Site, way func() *trace.Chain) {
	if !a.unchecked[site] {
		a.unchecked[site], a.result.Unchecked = true, append(a.result.Unchecked, way())
	}
}

func (a *analysis) doubt(at *trace.Chain) {
	if len(a.result.Doubts) < 4*mostNeeds {
		a.result.Doubts = append(a.result.Doubts, at)
	}
}

// under returns the state narrowed by a callee's guard: itself if the guard surely holds, nil if it cannot.
func (a *activation) under(s *state, call *application, guard summary.Guard) *state {
	probe := s
	for _, c := range guard {
		c = call.condition(call.peek, c)
		switch known := probe.Path.Range(c.Test); {
		case known.Hi <= 0:
			return nil
		case known.Lo > 0 && c.Counter == nil:
			continue
		case probe == s:
			probe = s.fork()
		}
		if !probe.Path.Assume(c) {
			return nil
		}
	}
	return probe
}
