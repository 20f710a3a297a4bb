package scan

import (
	"slices"
	"sync"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/narrate"
	"github.com/memward/memward/internal/scan/trace"
)

// Limits on the call stacks that are listed for one access.
const (
	mostStacks   = 3
	deepestStack = 8
)

// judgeAccesses gives every access its verdict. If asked, it also lists those that were not cleared.
func (s *scanner) judgeAccesses(findings []finding.Finding) (verdicts finding.Verdicts, suspects []finding.Access) {
	verdicts = finding.Verdicts{}
	doubts := s.stacksOf(func(r *exec.Result) []*trace.Chain { return r.Doubts })
	unchecked := s.stacksOf(func(r *exec.Result) []*trace.Chain { return r.Unchecked })
	for _, t := range s.byProc {
		if t == nil || narrate.InSystemHeader(t.proc) {
			continue
		}
		callers := sync.OnceValue(func() [][]finding.Location { return s.stacksTo(t.proc) })
		for id := range t.proc.Instrs {
			site := trace.Site{Proc: t.proc, Index: int32(id)}
			if !s.touchesMemory(site) {
				continue
			}
			access := t.judge(site, doubts[site], unchecked[site])
			if verdicts.Note(access.Location, access.Verdict); s.Suspects && access.Verdict != finding.Clean {
				if access.Instruction = t.proc.Format(site.Index); access.Stacks == nil {
					access.Stacks = callers()
				}
				suspects = append(suspects, access)
			}
		}
	}
	// An error in a callee that was run in place, or in a library's template, shows only in its finding.
	for _, f := range findings {
		if verdicts.Note(f.Location, finding.Suspect); len(f.Trace) > 0 {
			verdicts.Note(f.Trace[len(f.Trace)-1].Location, finding.Suspect)
		}
	}
	slices.SortStableFunc(suspects, func(a, b finding.Access) int { return a.Location.Compare(b.Location) })
	return verdicts, suspects
}

func (t *task) judge(site trace.Site, doubts, unchecked [][]finding.Location) finding.Access {
	access := finding.Access{Location: narrate.Locate(site), Verdict: finding.Unexplored, Stacks: doubts}
	if t.result == nil {
		return access
	}
	tally := t.result.Accesses[site.Index]
	switch access.Executed = tally.Executed; {
	case tally.Suspect || len(doubts) > 0:
		access.Verdict = finding.Suspect
	case len(unchecked) > 0:
		access.Stacks = unchecked
	case tally.Executed > 0 && !tally.Unsure && t.result.CutShort == "":
		access.Verdict = finding.Clean
	}
	return access
}

// touchesMemory reports whether an instruction accesses memory other than a plain variable, itself or by a library function.
func (s *scanner) touchesMemory(site trace.Site) bool {
	switch in := site.Instr(); in.Op {
	case ir.Load, ir.Store, ir.Exchange, ir.CompareSwap:
		return in.Args[0].Kind != ir.Result || !s.Flow.Bodies[site.Proc.ID].Promoted[in.Args[0].Index]
	case ir.Call, ir.Invoke:
		return in.Args[0].Kind == ir.FunctionAddress && s.Models[site.Proc.Unit.Procs[in.Args[0].Index].ID] != nil &&
			slices.ContainsFunc(in.Args[1:], func(v ir.Value) bool { return v.Shape.Class == ir.Pointer })
	default:
		return false
	}
}

// stacksOf returns, for each access that some function's result lists, the calls that lead to it.
func (s *scanner) stacksOf(list func(*exec.Result) []*trace.Chain) map[trace.Site][][]finding.Location {
	doubts := map[trace.Site][][]finding.Location{}
	for _, t := range s.tasks {
		if t.result == nil {
			continue
		}
		for _, chain := range list(t.result) {
			var stack []finding.Location
			for ; chain.Inner != nil; chain = chain.Inner {
				stack = append(stack, narrate.Locate(chain.Site))
			}
			known := doubts[chain.Site]
			if len(known) < mostStacks && !slices.ContainsFunc(known, func(other []finding.Location) bool { return slices.Equal(other, stack) }) {
				doubts[chain.Site] = append(known, stack)
			}
		}
	}
	return doubts
}

// stacksTo returns some chains of calls that reach a function, one through each of its first callers.
func (s *scanner) stacksTo(proc *ir.Proc) (stacks [][]finding.Location) {
	callers := s.Flow.Callers[proc.ID]
	for _, caller := range callers[:min(len(callers), mostStacks)] {
		var stack []finding.Location
		seen := []*ir.Proc{proc}
		for len(stack) < deepestStack && !slices.Contains(seen, caller) {
			stack, seen = append(stack, s.callOf(caller, seen[len(seen)-1])), append(seen, caller)
			if above := s.Flow.Callers[caller.ID]; len(above) > 0 {
				caller = above[0]
			}
		}
		if slices.Reverse(stack); len(stack) > 0 {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

// callOf returns the first place where one function may call another.
func (s *scanner) callOf(caller, callee *ir.Proc) finding.Location {
	for id, in := range caller.Instrs {
		if in.Op == ir.Call || in.Op == ir.Invoke {
			if targets, _ := s.Flow.Targets(caller, int32(id)); slices.Contains(targets, callee) {
				return narrate.Locate(trace.Site{Proc: caller, Index: int32(id)})
			}
		}
	}
	return narrate.LocateProc(caller)
}
