package cfg

import (
	"slices"

	"github.com/memward/memward/internal/rewrite/x86"
)

// orphans gives the starts of what looks like code, follows a jump or a return, and has no known path to it.
func (e *explorer) orphans() (found []uint64) {
	for i := range e.steps {
		s := &e.steps[i]
		if s.runsOn || s.Flow.IsCall() {
			continue
		}
		for in, isSwept := s.part.swept(s.End()); isSwept && s.part.uses[in.Address]&read == 0; in, isSwept = s.part.swept(in.End()) {
			if _, isReached := e.stepAt[in.Address]; isReached || in.Flow == x86.Invalid || in.Flow == x86.Trap {
				break
			} else if !in.Is(x86.Padding) {
				found = append(found, in.Address)
				break
			}
		}
	}
	return found
}

// adoptOrphans makes doors of those that cannot be data. They are dead code, or are reached in a way that was missed.
func (e *explorer) adoptOrphans() (hasAdopted bool) {
	isPure := map[*Part]bool{}
	for _, address := range e.orphans() {
		part := partAt(e.function.Parts, address)
		if _, isKnown := isPure[part]; !isKnown {
			isPure[part] = part.Frame != nil && !part.hasData() && !part.hasInvalid()
		}
		if isPure[part] {
			e.openDoor(part, address)
			hasAdopted = true
		}
	}
	e.follow()
	return hasAdopted
}

// refuseTakenOrphans fails a function that hands out the address of one, as for __builtin_longjmp.
func (e *explorer) refuseTakenOrphans() {
	if !slices.ContainsFunc(e.function.Parts, (*Part).hasData) {
		return
	}
	orphans := e.orphans()
	slices.Sort(orphans)
	for i := range e.steps {
		s := &e.steps[i]
		if _, isOrphan := slices.BinarySearch(orphans, s.Target); isOrphan && s.Is(x86.TakesAddress) && !e.isDereferenced(int32(i)) {
			e.fail("it takes the address %#x, which may be code or data", s.Target)
		}
	}
}

func (part *Part) hasInvalid() bool {
	return slices.ContainsFunc(part.Sweep, func(in x86.Inst) bool { return in.Flow == x86.Invalid })
}
