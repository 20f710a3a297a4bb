package shape

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
)

// Result is the outcome of analysing one function.
type Result struct {
	// Summary is nil if no precondition was found to hold.
	Summary *Summary
	// Suspicious says that on lists of some length the function may leak a block, or use or free a freed one.
	Suspicious bool
}

// analysis is the work on one function.
type analysis struct {
	proc *ir.Proc
	body *flow.Body
	// layouts and callees are indexed by instruction.
	layouts map[int32]*Layout
	callees map[int32]*Callee
	// links are the links that the function uses.
	links []usedLink
	// accesses are its loads and stores of pointers.
	accesses               []pointerAccess
	iterates, recursive    bool
	sawSegment, suspicious bool
	steps, budget          int
}

// Limits on the functions that are analysed, and on the work for one.
const (
	largestFunction = 400
	largestHelper   = 80
	listBudget      = 8_000
	helperBudget    = 800
	mostCandidates  = 12
	mostPosts       = 16
	mostRounds      = 6
)

// Analyse infers a function's specifications. callee describes the target of a call instruction.
func Analyse(program *flow.Program, proc *ir.Proc, callee func(call int32) Callee) Result {
	a := &analysis{proc: proc, body: program.Bodies[proc.ID], layouts: map[int32]*Layout{}, callees: map[int32]*Callee{}}
	if len(proc.Instrs) > largestFunction || a.body.ReturnsTwice || !a.survey(program, callee) {
		return Result{}
	}
	specs := a.infer(nil)
	for round := 1; a.recursive && round < mostRounds && !a.exhausted(); round++ {
		next := a.infer(specs)
		if slices.EqualFunc(specs, next, func(x, y Spec) bool { return x.start().key() == y.start().key() }) || a.exhausted() {
			break
		}
		specs = next
	}
	result := Result{Suspicious: a.suspicious}
	// A loop over lists that has been checked only for a few nodes would lead its callers to suppose as few.
	if summary := (&Summary{specs}); len(specs) > 0 && (summary.OnLists() || !a.iterates || len(a.links) == 0) {
		result.Summary = summary
	}
	return result
}

func (a *analysis) exhausted() bool { return a.steps >= a.budget }

// infer alternates abducing preconditions with checking them, starting from the empty heap.
// known are the specifications of a recursive function so far.
func (a *analysis) infer(known []Spec) []Spec {
	specs := slices.Clone(known)
	queue, tried := []Spec{a.emptySpec()}, map[string]bool{}
	for len(queue) > 0 && len(tried) < mostCandidates && !a.exhausted() {
		candidate := queue[0]
		queue = queue[1:]
		key := candidate.start().key()
		if tried[key] || covered(&candidate, specs) || a.iterates && covered(candidate.ended(), specs) {
			continue
		}
		tried[key] = true
		r := a.check(&candidate, specs, len(tried) > 1)
		if candidate.Posts = r.fewestPosts(); r.holds() && len(candidate.Posts) <= mostPosts {
			specs = append(slices.DeleteFunc(specs, func(old Spec) bool { return covered(&old, []Spec{candidate}) }), candidate)
		} else if r.grew() {
			queue = append(queue, a.candidates(r.ended)...)
			slices.SortStableFunc(queue, byGenerality)
		}
	}
	return specs
}

// check runs a candidate. By induction, a recursive call may assume the candidate itself.
func (a *analysis) check(candidate *Spec, specs []Spec, induction bool) *run {
	if !a.recursive || !induction {
		return a.execute(candidate, specs)
	}
	hypothesis := *candidate
	for round := 0; ; round++ {
		r := a.execute(candidate, append(slices.Clip(specs), hypothesis))
		if !r.holds() || len(r.posts) == len(hypothesis.Posts) {
			return r
		}
		if hypothesis.Posts = r.posts; round == mostRounds {
			r.failed = true
			return r
		}
	}
}

func (a *analysis) emptySpec() (spec Spec) {
	for _, param := range a.proc.Params {
		arg := unknown()
		if param.Shape.Class == ir.Pointer {
			spec.Vars++
			arg = Value{Var: spec.Vars}
		}
		spec.Args = append(spec.Args, arg)
	}
	return spec
}

// candidates returns the preconditions of paths, generalised to lists of any length and as they are.
func (a *analysis) candidates(ended []*state) (candidates []Spec) {
	seen := map[string]bool{}
	add := func(s *state) {
		s.normalise()
		if key := s.key(); !seen[key] && !s.tooLarge() {
			seen[key] = true
			candidates = append(candidates, Spec{Args: slices.Clone(s.args), Pre: slices.Clone(s.pre), Vars: s.vars})
		}
	}
	for _, end := range ended {
		a.steps += stateCost
		s := &state{pre: slices.Clone(end.pre), args: slices.Clone(end.args), vars: end.vars, result: unknown()}
		if add(s); a.iterates || s.pre.hasSegment() {
			s.foldPre()
			add(s)
		}
		if a.iterates {
			s.endLists()
			s.foldPre()
			add(s)
		}
	}
	return candidates
}

// endLists supposes that the lists of the precondition end where the path stopped following them.
func (s *state) endLists() {
	for i := 0; i < len(s.pre); i++ {
		c := s.pre[i]
		if !c.Layout.linked() {
			continue
		}
		for _, link := range c.Layout.Links {
			if end, _ := c.field(link); end.isAddress() && s.pre.find(end.Var) == nil && s.held(end.Var) == 0 {
				s.assume(end, Value{}, true)
			}
		}
	}
}

func (spec *Spec) ended() *Spec {
	s := spec.start()
	s.names = nil
	s.endLists()
	return &Spec{Args: s.args, Pre: s.pre, Vars: s.vars}
}

// byGenerality puts first the candidates that are likely to cover others: those with whole lists, few cells and few nulls.
func byGenerality(a, b Spec) int { return cmp.Compare(a.narrowness(), b.narrowness()) }

func (spec *Spec) narrowness() int {
	n := spec.nulls()
	for _, c := range spec.Pre {
		if end, _ := c.field(c.Link); c.Kind == Segment && !end.isNull() {
			n += 4
		} else if c.Kind != Segment && c.Layout.linked() {
			n += 2
		}
	}
	return n
}

// covered reports whether a precondition entails that of one of the specifications, with any frame.
func covered(candidate *Spec, specs []Spec) bool {
	for i := range specs {
		if entails(candidate.start(), &specs[i], 0) {
			return true
		}
	}
	return false
}

// deepestSplit is how many case splits an entailment may take.
const deepestSplit = 3

func entails(s *state, spec *Spec, splits int) bool {
	m, fits := attempt(s, spec, s.args)
	if fits || m.refine == nil || m.abduces || splits == deepestSplit {
		return fits
	}
	return !slices.ContainsFunc(m.refine(s), func(t *state) bool { return t.grown || !entails(t, spec, splits+1) })
}
