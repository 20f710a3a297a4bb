package sites

import (
	"slices"
	"time"

	"github.com/memward/memward/internal/watch/event"
)

const (
	// A leak needs so many unreferenced samples, from so many steps of the window that the model suspects.
	fewestLost, fewestLostSteps = 4, 3
	// Growth that is referenced is a finding once so much of the limit is used, and the site alone would soon take the rest.
	alarmingShare = 0.9
	alarmingTime  = time.Hour
	// A site that grows so many times slower than the fastest is a bystander.
	bystander    = 4
	mostVerdicts = 256
)

// Verdict is a site that leaks, or grows towards the memory limit. Its figures follow the site while it does.
type Verdict struct {
	Site uint64
	// Stack is that of most of the lost samples.
	Stack *event.Stack
	// Process and Name are of the first process that showed it, in the epoch Epoch.
	Process uint64
	Name    string
	Epoch   int

	IsReferenced, IsConfirmed bool
	Probability, BytesPerHour float64
	// Bytes is an estimate of what has been lost. Of Samples that were alive at the verdict, Unreferenced had no pointer.
	Bytes                 uint64
	Samples, Unreferenced int
	// Limit is 0 if it is not known.
	Limit    uint64
	TimeLeft time.Duration

	// share is the part of the site's growth that is lost.
	share float64
	// grewAt is the last epoch in which it neared the limit.
	grewAt int
}

func (j *Judge) verdictOn(site uint64) *Verdict {
	if at := slices.IndexFunc(j.Verdicts, func(v *Verdict) bool { return v.Site == site }); at >= 0 {
		return j.Verdicts[at]
	}
	return nil
}

func (j *Judge) perHour(perEpoch float64) float64 { return perEpoch / j.epoch.Hours() }

func timeLeft(p *Process, bytesPerHour float64) time.Duration {
	const longest = 100 * 365 * 24
	return time.Duration(min(float64(p.Limit-min(p.Used, p.Limit))/max(bytesPerHour, 1), longest) * float64(time.Hour))
}

// nearsLimit asks the shortest window too, since a cache may just have reached its cap.
func (j *Judge) nearsLimit(s *Site) bool {
	p, isStill := s.Process, s.views[0].grows() || j.Epochs-s.activeAt < j.window && s.Samples > 0 && s.views[0] == view{}
	return p.Limit > 0 && float64(p.Used) >= alarmingShare*float64(p.Limit) && s.growth() > 0 && isStill && timeLeft(p, j.perHour(s.growth())) < alarmingTime &&
		!slices.ContainsFunc(p.sites, func(other *Site) bool { return other.growth() > bystander*s.growth() })
}

func (j *Judge) conclude() (fresh []*Verdict) {
	growing := map[*Verdict][]*Site{}
	for _, p := range j.processes {
		for _, s := range p.sites {
			if s.growth() == 0 && s.Probability() < Threshold {
				continue
			}
			v := j.verdictOn(s.Key)
			if found := j.findLeak(s); v == nil && found == nil && s.scannedBefore > 0 && j.nearsLimit(s) {
				v = &Verdict{Stack: s.stacks[min(1, len(s.stacks)-1)], IsReferenced: true, share: 1, BytesPerHour: j.perHour(s.growth())}
				fresh = j.add(fresh, v, s)
			} else if found != nil && v == nil {
				v, fresh = found, j.add(fresh, found, s)
			} else if found != nil && v.IsReferenced {
				v.Stack, v.IsReferenced, v.Unreferenced, v.share = found.Stack, false, found.Unreferenced, found.share
			}
			if v != nil {
				if growing[v] = append(growing[v], s); j.nearsLimit(s) {
					v.grewAt = j.Epochs
				}
			}
		}
	}
	for v, all := range growing {
		j.update(v, all)
	}
	// A cache that has reached its cap is no finding after all. One whose process has died of it stays.
	j.Verdicts = slices.DeleteFunc(j.Verdicts, func(v *Verdict) bool {
		return v.IsReferenced && j.Epochs-v.grewAt > 2*j.window && j.process(v.Process) != nil
	})
	return fresh
}

func (j *Judge) add(fresh []*Verdict, v *Verdict, s *Site) []*Verdict {
	if len(j.Verdicts) >= mostVerdicts {
		return fresh
	}
	v.Site, v.Process, v.Name, v.Epoch, v.Samples = s.Key, s.Process.ID, s.Process.Name, j.Epochs, s.Samples
	j.Verdicts = append(j.Verdicts, v)
	return append(fresh, v)
}

// update adds up the processes, since they are likely to share a limit.
func (j *Judge) update(v *Verdict, all []*Site) {
	var rate, bytes float64
	for _, s := range all {
		rate, bytes = rate+v.share*j.perHour(s.growth()), bytes+v.share*float64(s.LiveBytes)
		v.Probability = max(v.Probability, s.Probability())
	}
	// A leak that is stopping is told at its full rate.
	if isSteady := all[0].views[0].isRising || all[0].views[0] == (view{}); rate > 0 && isSteady {
		v.BytesPerHour = rate
	}
	v.Bytes, v.Limit, v.TimeLeft = max(v.Bytes, uint64(bytes)), all[0].Process.Limit, timeLeft(all[0].Process, v.BytesPerHour)
}

// findLeak gives nil unless the site has kept on losing blocks through a window that the model suspects.
func (j *Judge) findLeak(s *Site) *Verdict {
	for scale, view := range s.views {
		// A program that frees what nothing seemed to point to hides its pointers.
		if view.probability() < Threshold || len(s.lost) < fewestLost+4*s.refuted {
			continue
		}
		length := min(j.window*EpochsInStep(scale), s.scannedBefore-s.Process.since)
		if j.Epochs-s.scannedBefore > length {
			continue
		}
		var count int
		var bytes float64
		var byStack [mostSiteStacks + 1]float64
		steps := map[int]bool{}
		for _, address := range s.lost {
			if b := s.Process.blocks[address]; b.isUnreferenced && int(b.born) >= s.scannedBefore-length {
				count, bytes, steps[int(b.born)/EpochsInStep(scale)] = count+1, bytes+float64(b.weight), true
				byStack[b.stack] += float64(b.weight)
			}
		}
		if count < fewestLost || len(steps) < fewestLostSteps {
			continue
		}
		rate := bytes / float64(length)
		v := &Verdict{Stack: s.stacks[slices.Index(byStack[:], slices.Max(byStack[:]))], Unreferenced: len(s.lost), BytesPerHour: j.perHour(rate), share: 1}
		// Stale pointers hide some of any leak, so only a small share is taken at its word.
		if growth := s.growth(); rate < growth/2 {
			v.share = rate / growth
		}
		return v
	}
	return nil
}
