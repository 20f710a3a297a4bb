package guard

import (
	"fmt"

	"github.com/memward/memward/internal/finding"
)

// Verdicts is what a scan says of the source. The methods are those of [finding.Verdicts].
type Verdicts interface {
	Of(chain []finding.Location) finding.Verdict
	SuspectBetween(file string, first, last int) bool
}

// judge gives each site the scan's verdict. An access that the optimiser has moved or joined to another has no line,
// and is suspect if any in its source function is.
func (u *unit) judge(f *function) {
	var extents map[string]*extent
	for _, s := range f.sites {
		chain, calls := []finding.Location{s.Location}, f.body.InlinedAt(s.ID)
		for _, call := range calls {
			chain = append(chain, u.locate(call))
		}
		if s.Verdict = u.Verdicts.Of(chain); s.Line != 0 {
			continue
		}
		if extents == nil {
			extents = u.extentsIn(f)
		}
		if e := extents[fmt.Sprint(calls)]; e != nil && u.Verdicts.SuspectBetween(e.file, e.first, e.last) {
			s.Verdict = finding.Suspect
		}
	}
}

// extent is the lines of a source function.
type extent struct {
	file        string
	first, last int
}

// extentsIn gives those of a function and of the ones inlined into it, by the calls that they were inlined through.
func (u *unit) extentsIn(f *function) map[string]*extent {
	extents := map[string]*extent{}
	for id := range int32(len(f.Instrs)) {
		at, calls := u.locate(f.Instrs[id].Pos), fmt.Sprint(f.body.InlinedAt(id))
		switch e := extents[calls]; {
		case at.Line == 0:
		case e == nil:
			extents[calls] = &extent{at.File, at.Line, at.Line}
		case e.file == at.File:
			e.first, e.last = min(e.first, at.Line), max(e.last, at.Line)
		}
	}
	return extents
}
