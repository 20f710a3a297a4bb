package taint

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/triage/code"
)

// Crash is a report, whose paths are the tree's where it has the files.
type Crash struct {
	Report  crash.Report
	Machine Machine
	// Fixed names the functions that were changed for crashes like it.
	Fixed []string
}

// Machine is what registers and a dump tell. Any of it may be nil.
type Machine struct {
	// Pointer and Displacement make the address that the failed instruction used.
	Pointer      *uint64
	Displacement *int64
	// Read gives an expression's value in a function of the stack.
	Read func(function, expression string) (uint64, bool)
	// Block tells what the allocator knows of an address.
	Block func(address uint64) (Block, bool)
}

// Block is one of the heap's.
type Block struct {
	Text             string
	IsFree           bool
	Allocated, Freed crash.Stack
}

// Result is as in a finding.Explanation. Causes has the likeliest first, and one for a function.
type Result struct {
	Hypotheses []string
	Object     finding.Object
	Steps      []finding.TaintStep
	Causes     []finding.Cause
}

// step is a node of the tree. With a score, it is a possible cause.
type step struct {
	parent *step
	finding.Location
	variable, text string
	score          float64
	reason, fix    string
	abandoned      string
}

// trail is a way back from the crash: its last step, what is looked for, and how likely it is to be the true one.
type trail struct {
	last *step
	fault
	weight float64
	// depth is the frame of the crash's stack that it is in, or -1.
	depth int
	// returnTo is the call that it has entered a function by, if any.
	returnTo *site
}

func (w trail) times(factor float64) trail { w.weight *= factor; return w }

func (w trail) as(f fault) trail { w.fault = f; return w }

// elsewhere forgets how the function was called.
func (w trail) elsewhere() trail { w.depth, w.returnTo = -1, nil; return w }

// question asks where a value came from.
type question struct {
	trail
	proc  *ir.Proc
	value ir.Value
}

type tracer struct {
	*Index
	Crash
	// stack has the frames that are in the tree, and inner those that the first of them has called.
	stack, inner crash.Stack
	nearness     map[*ir.Proc]float64
	pending      []question
	steps        []*step
}

// Trace gives nothing but hypotheses if no frame of the crash is in the tree.
func (x *Index) Trace(c Crash) (result Result) {
	t := &tracer{Index: x, Crash: c, stack: x.own(c.Report.Stack)}
	hypotheses := hypothesesOf(c.Report, c.Machine.Pointer, nil)
	if len(t.stack) > 0 {
		if at := slices.Index(c.Report.Stack, t.stack[0]); at > 0 {
			t.inner = c.Report.Stack[:at]
		}
		hypotheses, result.Object = t.start(hypotheses)
		t.search()
		result.Steps, result.Causes = t.rank()
	}
	for _, h := range hypotheses {
		result.Hypotheses = append(result.Hypotheses, h.String())
	}
	return result
}

func (x *Index) own(stack crash.Stack) crash.Stack {
	return slices.Compact(slices.DeleteFunc(slices.Clone(stack.User()), func(frame finding.Location) bool { return !x.tree.Has(frame.File) }))
}

// start finds the object, and asks the first questions.
func (t *tracer) start(hypotheses []hypothesis) ([]hypothesis, finding.Object) {
	const byDefault = 0.02
	var object finding.Object
	accesses := t.accesses()
	var roots []*step
	switch {
	case !t.isCompiled[t.stack[0].File]:
		object = t.objectInText()
		roots = append(roots, t.add(nil, object.Location, object.Expression, "the crash uses '%s'", object.Expression))
	case len(accesses) == 0 || hypotheses[0].fault == lost || hypotheses[0].fault == wrongNumber:
		accesses, object = nil, t.objectInText()
		roots = append(roots, t.add(nil, t.stack[0], object.Expression, "%s", cmp.Or(map[fault]string{lost: "the block is allocated"}[hypotheses[0].fault], "the failure is noticed")))
	default:
		block, isKnown := t.blockOf(accesses[0])
		if isKnown {
			hypotheses = hypothesesOf(t.Report, t.Machine.Pointer, &block.IsFree)
			if t.Report.Freed == nil && block.IsFree {
				t.Report.Allocated, t.Report.Freed = block.Allocated, block.Freed
			}
		}
		object = accesses[0].object(hypotheses[0].fault)
		object.Block = block.Text
		for _, a := range accesses {
			roots = append(roots, t.add(nil, a.location(), a.pointer(), "the crash uses '%s'", cmp.Or(a.pointer(), "a pointer")))
		}
	}
	t.measureNearness()
	for _, h := range hypotheses {
		for i, a := range accesses {
			t.fromAccess(trail{last: roots[i], fault: h.fault, weight: h.weight * a.weight}, a)
		}
		w := trail{last: roots[0], fault: h.fault, weight: h.weight}
		t.fromReport(w)
		t.fromText(w, object, accesses)
	}
	w := trail{last: roots[0], weight: byDefault}
	t.suspect(w, 1, "no earlier statement explains the failure", "Check the values that this line uses")
	// Most causes that analysis misses are in a near caller.
	if hypotheses[0].fault != lost {
		t.byFrames(trail{last: roots[0], weight: 0.2}, slices.DeleteFunc(slices.Clone(t.stack), func(frame finding.Location) bool {
			return frame.Function == t.stack[0].Function
		}), called)
	}
	return hypotheses, object
}

// blockOf looks at the object that holds the pointer, since that is where poison is read from, and then at those that the report names.
func (t *tracer) blockOf(a access) (Block, bool) {
	if t.Machine.Block == nil {
		return Block{}, false
	}
	for _, address := range addressesIn(t.Report.Heading) {
		if block, exists := t.Machine.Block(address); exists && block.IsFree {
			return block, true
		}
	}
	if m, isMember := holderOf(a.Proc, a.base); isMember {
		if address, isKnown := t.read(a.Proc, a.Describe(m.holder)); isKnown {
			return t.Machine.Block(address)
		}
	}
	return Block{}, false
}

// measureNearness counts calls from the functions of the stacks, since what those call is likely to have run.
func (t *tracer) measureNearness() {
	t.nearness = map[*ir.Proc]float64{}
	var ring []*ir.Proc
	for _, frame := range slices.Concat(t.stack, t.own(t.Report.Allocated), t.own(t.Report.Freed)) {
		if sites := t.sitesAt(frame); sites != nil {
			ring = append(ring, sites[0].Proc)
		}
	}
	for _, nearness := range []float64{1, 0.9, 0.75, 0.65} {
		var next []*ir.Proc
		for _, p := range ring {
			if t.nearness[p] == 0 {
				t.nearness[p], next = nearness, append(next, t.calleesOf(p)...)
			}
		}
		ring = next
	}
}

// among weighs one of so many statements that may each have been the one that ran.
func (t *tracer) among(w trail, s site, count int) trail {
	const far = 0.5
	return w.elsewhere().times(cmp.Or(t.nearness[s.Proc], far) / math.Pow(float64(count), 0.2))
}

func (t *tracer) add(parent *step, place finding.Location, variable, format string, args ...any) *step {
	if place.Line == 0 {
		for _, function := range t.tree.File(place.File).Functions {
			if code.ShortName(function.Name) == code.ShortName(place.Function) {
				place.Line = function.First
			}
		}
	}
	s := &step{parent: parent, Location: place, variable: variable, text: fmt.Sprintf(format, args...)}
	t.steps = append(t.steps, s)
	return s
}

// pass takes a trail through a statement.
func (t *tracer) pass(w trail, s site, variable, format string, args ...any) trail {
	w.last = t.add(w.last, s.location(), variable, format, args...)
	return w
}

// suspect makes the last step a possible cause.
func (t *tracer) suspect(w trail, suspicion float64, reason, fix string) {
	const precedent = 1.5
	if slices.Contains(t.Fixed, code.ShortName(w.last.Function)) {
		suspicion *= precedent
	}
	if score := w.weight * suspicion; score > w.last.score {
		w.last.score, w.last.reason, w.last.fix = score, reason, fix
	}
}

func (t *tracer) ask(w trail, p *ir.Proc, v ir.Value) {
	const faintest = 0.01
	if w.weight >= faintest {
		at, _ := slices.BinarySearchFunc(t.pending, w.weight, func(q question, weight float64) int { return cmp.Compare(q.weight, weight) })
		t.pending = slices.Insert(t.pending, at, question{w, p, v})
	}
}

func (t *tracer) search() {
	const mostSteps = 20000
	type asked struct {
		*ir.Proc
		ir.Value
		fault
		depth int
	}
	isAsked := map[asked]bool{}
	for len(t.pending) > 0 && len(t.steps) < mostSteps {
		q := t.pending[len(t.pending)-1]
		t.pending = t.pending[:len(t.pending)-1]
		if key := (asked{q.proc, q.value, q.fault, q.depth}); !isAsked[key] {
			isAsked[key] = true
			t.follow(q.trail, q.proc, q.value)
		}
	}
}

// Slice gives the statements that the variables of a line may have their values from, the nearest first.
func (x *Index) Slice(place finding.Location, variable string) (steps []finding.TaintStep) {
	const most = 40
	t := &tracer{Index: x, stack: crash.Stack{place}}
	t.measureNearness()
	for _, s := range x.lines[line{place.File, place.Line}] {
		if s.instr().Op == ir.Load && lastName(s.Describe(s.result())) == lastName(variable) {
			t.ask(trail{last: &step{}, fault: wrongNumber, weight: 1, depth: -1}, s.Proc, s.result())
		}
	}
	t.search()
	for _, s := range t.steps[:min(most, len(t.steps))] {
		steps = append(steps, finding.TaintStep{FileName: s.File, Line: s.Line, CurrentFunction: s.Function, Explain: s.text})
	}
	return steps
}
