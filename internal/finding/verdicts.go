package finding

import "slices"

// Verdicts holds, by file, the worst verdict on the accesses at each place.
type Verdicts map[string]map[Place]Verdict

// Place is a line and a column.
type Place [2]int32

// Note adds a verdict on an access.
func (v Verdicts) Note(at Location, verdict Verdict) {
	if v[at.File] == nil {
		v[at.File] = map[Place]Verdict{}
	}
	rank := func(verdict Verdict) int { return slices.Index([]Verdict{Clean, Unexplored, Suspect}, verdict) }
	if place := placeOf(at); rank(verdict) > rank(v[at.File][place]) {
		v[at.File][place] = verdict
	}
}

// Of is the verdict on an access in optimised code, given its place and then the calls that it was inlined through.
// One that the scan has not seen, as in a system header, is suspect if such a call is, and otherwise unexplored.
func (v Verdicts) Of(chain []Location) Verdict {
	if verdict, seen := v[chain[0].File][placeOf(chain[0])]; seen {
		return verdict
	}
	if slices.ContainsFunc(chain, func(call Location) bool { return v[call.File][placeOf(call)] == Suspect }) {
		return Suspect
	}
	return Unexplored
}

// SuspectBetween reports whether a file has a suspect on some lines.
func (v Verdicts) SuspectBetween(file string, first, last int) bool {
	for place, verdict := range v[file] {
		if verdict == Suspect && first <= int(place[0]) && int(place[0]) <= last {
			return true
		}
	}
	return false
}

func placeOf(at Location) Place { return Place{int32(at.Line), int32(at.Column)} }
