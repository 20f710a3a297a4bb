package train

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/watch/sites"
)

// Tally counts sites. Faint are those that lose too little to count as leaking.
type Tally struct{ Found, Missed, False, FaintFound, FaintMissed int }

func (t *Tally) add(truth truth, isFlagged bool) {
	switch {
	case truth == leaking && isFlagged:
		t.Found++
	case truth == leaking:
		t.Missed++
	case truth == faint && isFlagged:
		t.FaintFound++
	case truth == faint:
		t.FaintMissed++
	case isFlagged:
		t.False++
	}
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Precision is the share of flagged sites that lose memory.
func (t Tally) Precision() float64 { return ratio(t.Found+t.FaintFound, t.Found+t.FaintFound+t.False) }

// Recall is the share of leaking sites that are flagged.
func (t Tally) Recall() float64 { return ratio(t.Found, t.Found+t.Missed) }

// F1 is their harmonic mean.
func (t Tally) F1() float64 {
	return 2 * t.Precision() * t.Recall() / max(t.Precision()+t.Recall(), 1e-9)
}

// Score is how a model does on the sites of some traces.
type Score struct {
	// Alone flags a site that is suspected at any time. Verdicts are what a watch reports, after the search for pointers.
	Alone, Verdicts Tally
	Healthy         int
	AUC             float64
}

// judged is a site of one trace.
type judged struct {
	trace      *trace
	truth      truth
	peak       float64
	hasVerdict bool
	// course is its probability in each epoch, in the process where that is highest.
	course []float32
}

func (t *trace) evaluate(m sites.Model) (all []*judged) {
	truths, byKey := t.truths(), map[uint64]*judged{}
	site := func(key uint64) *judged {
		if byKey[key] == nil {
			byKey[key] = &judged{trace: t, truth: truths[key]}
			all = append(all, byKey[key])
		}
		return byKey[key]
	}
	j := t.judge(m, func(j *sites.Judge, s *sites.Site, scale int, _ *sites.Features) {
		own := site(s.Key)
		// Between two looks at a longer scale, the probability stands.
		var before float32
		if length := len(own.course); length > 0 && j.Epochs-length < sites.EpochsInStep(scale) {
			before = own.course[length-1]
		}
		if len(own.course) <= j.Epochs {
			own.course = append(append(own.course, slices.Repeat([]float32{before}, j.Epochs-len(own.course))...), 0)
		}
		own.peak, own.course[j.Epochs] = max(own.peak, s.Probability()), max(own.course[j.Epochs], float32(s.Probability()))
	})
	for _, v := range j.Verdicts {
		site(v.Site).hasVerdict = true
	}
	for key := range truths {
		site(key)
	}
	return all
}

func scoreOf(all []*judged) (s Score) {
	for _, site := range all {
		s.Alone.add(site.truth, site.peak >= sites.Threshold)
		if s.Verdicts.add(site.truth, site.hasVerdict); site.truth == healthy {
			s.Healthy++
		}
	}
	s.AUC = areaUnderCurve(all)
	return s
}

// areaUnderCurve is the chance that a leaking site ranks above a healthy one. A tie counts half.
func areaUnderCurve(all []*judged) float64 {
	ranked := slices.SortedFunc(slices.Values(all), func(a, b *judged) int { return cmp.Compare(a.peak, b.peak) })
	var wins, leaks, below float64
	for len(ranked) > 0 {
		var count [leaking + 1]float64
		for peak := ranked[0].peak; len(ranked) > 0 && ranked[0].peak == peak; ranked = ranked[1:] {
			count[ranked[0].truth]++
		}
		wins += count[leaking] * (below + count[healthy]/2)
		leaks, below = leaks+count[leaking], below+count[healthy]
	}
	return wins / max(leaks*below, 1)
}
