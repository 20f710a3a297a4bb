package sites

import "math"

// step is one site's counts of samples, for some epochs.
type step struct {
	allocated, freed float32
	// survivors are those that were allocated in it, and are still alive.
	survivors, survivorBytes float32
	// liveBytes is at its end. longestLife is in steps, of those that were freed in it.
	liveBytes, longestLife float32
}

// Window is a site's latest steps, the oldest first.
type Window []step

// Features describe a window in samples and in shares of its length, so that neither bytes nor seconds matter.
type Features [FeatureCount]float64

// FeatureCount is the length of FeatureNames.
const FeatureCount = 21

// FeatureNames are part of a model's format. A third is of the window, and an overdue survivor is older than any block
// of the site that was freed in it.
func FeatureNames() []string {
	return []string{
		"survivors", "generations", "survivor_age", "last_survivor_age", "largest_generation",
		"overdue", "overdue_generations", "longest_life", "share_freed", "allocated",
		"live_samples", "slope", "slope_fit", "growth", "floor_growth", "late_slope_share", "falling_steps",
		"old_survival", "old_to_middle_survival", "middle_to_old_survivors", "load_trend",
	}
}

// fewestSurvivors is what a window needs to be worth a look. Those of its last step have had no time to die.
const fewestSurvivors = 4

func (w Window) sum(of func(step) float32) (total float64) {
	for _, s := range w {
		total += float64(of(s))
	}
	return total
}

func (w Window) survivors() float64 { return w.sum(func(s step) float32 { return s.survivors }) }

func (w Window) allocated() float64 { return w.sum(func(s step) float32 { return s.allocated }) }

func (w Window) floor() float64 {
	least := w[0].liveBytes
	for _, s := range w {
		least = min(least, s.liveBytes)
	}
	return float64(least)
}

// Slope fits a line to the live bytes, and gives its rise in a step and its correlation.
func (w Window) Slope() (slope, fit float64) {
	mean, middle := w.sum(func(s step) float32 { return s.liveBytes })/float64(len(w)), float64(len(w)-1)/2
	var xy, xx, yy float64
	for i, s := range w {
		x, y := float64(i)-middle, float64(s.liveBytes)-mean
		xy, xx, yy = xy+x*y, xx+x*x, yy+y*y
	}
	return xy / xx, share(xy, math.Sqrt(xx*yy))
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// Features is for a window with enough survivors.
func (w Window) Features() (f Features, hasEnough bool) {
	aged, length, third := w[:len(w)-1], float64(len(w)), len(w)/3
	survivors := aged.survivors()
	if survivors < fewestSurvivors {
		return f, false
	}
	var longest, falling float64
	for i, s := range w {
		if longest = max(longest, float64(s.longestLife)); i > 0 && s.liveBytes < w[i-1].liveBytes {
			falling++
		}
	}
	var generations, ages, lastAge, largest, overdue, overdueGenerations float64
	for i, s := range aged {
		if count, age := float64(s.survivors), float64(len(aged)-i); count > 0 {
			generations, ages, lastAge, largest = generations+1, ages+count*age, age, max(largest, count)
			if age > longest {
				overdue, overdueGenerations = overdue+count, overdueGenerations+1
			}
		}
	}
	weight := max(1, aged.sum(func(s step) float32 { return s.survivorBytes })/survivors)
	old, middle, recent := w[:third], w[third:2*third], w[2*third:]
	slope, fit := w.Slope()
	earlySlope, _ := w[:len(w)/2].Slope()
	lateSlope, _ := w[len(w)/2:].Slope()
	live := float64(w[len(w)-1].liveBytes)
	oldSurvival, middleSurvival := share(old.survivors(), old.allocated()), share(middle.survivors(), middle.allocated())
	return Features{
		survivors, generations / length, ages / survivors / length, lastAge / length, largest / survivors,
		overdue, overdueGenerations / length, min(longest/length, 4), share(w.sum(func(s step) float32 { return s.freed }), w.allocated()), w.allocated(),
		live / weight, slope * length / weight, fit, share(live-float64(w[0].liveBytes), live), (recent.floor() - old.floor()) / weight,
		share(lateSlope, math.Abs(earlySlope)+math.Abs(lateSlope)), falling / length,
		oldSurvival, share(oldSurvival, oldSurvival+middleSurvival), share(middle.survivors(), old.survivors()+middle.survivors()),
		share(recent.allocated(), old.allocated()+recent.allocated()),
	}, true
}

// SlopeRule is the plain rule that a model has to beat: the live bytes rise along a line, by some samples' worth.
func SlopeRule(f *Features) float64 {
	const slope, fit = 11, 12
	if f[slope] >= fewestSurvivors && f[fit] >= 0.9 {
		return 1
	}
	return 0
}
