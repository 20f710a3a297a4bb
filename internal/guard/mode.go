package guard

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/guard/proof"
)

// Mode is how often a site's own check runs.
type Mode string

// The modes.
const (
	Full    Mode = "full"
	Sampled Mode = "sampled" // its first runs, and then some at random
	Limited Mode = "limited" // its first runs
	None    Mode = "none"
)

// chooseModes spends checks by risk. Sites that ran at most coldest times in the profile fit the budget; that is negative if there is none.
func (u *unit) chooseModes(f *function, coldest int64) {
	u.judge(f)
	for _, s := range f.sites {
		runs := int64(-1)
		if u.counts != nil {
			runs = u.counts.Reached[s.number]
		}
		switch {
		case s.Reason == proof.InBounds, s.Reason == proof.Hoisted, s.Reason == proof.Ranged: // cheaper than a counter
			continue
		case s.hasFailed, s.Verdict == finding.Suspect, runs >= 0 && runs <= coldest:
			continue
		case s.Verdict != finding.Clean:
			s.Mode, s.Why = Sampled, "the scan did not follow every path to it, or does not know its object"
		case runs > coldRuns:
			s.Mode, s.Why = None, "the scan found it clean on every path, and it is hot in the profile"
		default:
			s.Mode, s.Why = Limited, "the scan found it clean on every path"
		}
		s.Optional = true
	}
}
