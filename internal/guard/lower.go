package guard

import (
	"slices"
	"strconv"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/llvm"
)

// remaining is a call that has to become a check.
type remaining struct {
	site   *site
	call   llvm.Instruction
	inline bool
	// sometimes says that it still has to be moved into code that is sampled.
	sometimes bool
}

const (
	// coldRuns is the most runs, in a profile, of a check that is not worth its inline code.
	coldRuns = 1000
	// A function is dense if it has manyChecks, and fewer than denseInstrs instructions for each.
	manyChecks  = 100
	denseInstrs = 8
)

func (u *unit) isHot(s *site) bool { return u.counts != nil && u.counts.Reached[s.number] > coldRuns }

// prefersCallbacks reports whether small code is worth more to a function than quick checks:
// it is cold, or, with no profile to tell, dense and free of loops.
func (u *unit) prefersCallbacks(f *function) bool {
	if u.counts != nil {
		reached := slices.ContainsFunc(f.sites, func(s *site) bool { return u.counts.Reached[s.number] > 0 })
		if reached { // of code that the profile missed, it says nothing
			return !slices.ContainsFunc(f.sites, u.isHot)
		}
	}
	kept := 0
	for _, s := range f.sites {
		if s.Mode == Full {
			if kept++; f.Loops.LoopOf[f.Instrs[s.ID].Block] != graph.None {
				return false
			}
		}
	}
	return kept >= manyChecks && len(f.Instrs) < denseInstrs*kept
}

// lower turns a call into the code that ASan itself would have written, or into a call of its quick stub.
func (u *unit) lower(body *llvm.Body, r remaining) {
	s, address := r.site, llvm.Operand(r.call, 0)
	u.countCheck(body, r)
	verb, suffix := "load", ""
	if s.Write {
		verb = "store"
	}
	if s.Recovers {
		suffix = recoverSuffix
	}
	switch test, reported := s.Test(address); {
	case s.Odd: // its callback would report another byte than the inline check does
		body.Require(r.call, test, llvm.Call("__asan_report_"+verb+"_n"+suffix, reported, llvm.Number(s.Size)), s.Recovers)
	case !r.inline && s.Recovers: // there are no such stubs
		return
	case !r.inline:
		body.Insert(r.call, s.Check.Callback(address))
	default:
		body.Require(r.call, test, llvm.Call("__asan_report_"+verb+strconv.FormatInt(s.Size, 10)+suffix, reported), s.Recovers)
	}
	body.Erase(r.call)
}
