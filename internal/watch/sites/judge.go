package sites

import (
	"cmp"
	"time"

	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/reach"
)

// Model is what judges windows.
type Model struct {
	// Window is the number of steps in each.
	Window int
	// Predict gives the probability of a leak.
	Predict func(*Features) float64
}

const (
	// Threshold is the probability from which a site is suspected.
	Threshold = 0.5
	// A suspect is scanned at once. While that finds nothing, the waits double between these numbers of epochs.
	shortestWait, longestWait = 4, 600
)

// opinion is what is thought of a site.
type opinion struct {
	views [Scales]view
	// scanAt is the epoch from which it may be scanned again, and wait the time after that.
	scanAt, wait int
	// lost has the latest scan's unreferenced blocks, which were born before the epoch scannedBefore.
	lost          []uint64
	scannedBefore int
	// refuted counts the blocks that were freed after no pointer to them was found.
	refuted int
}

// view is what the latest window of one scale shows.
type view struct {
	// recent are the model's last answers. One window alone is too noisy.
	recent [3]float32
	// slope is in bytes an epoch. isRising says that the plain rule holds.
	slope    float32
	isRising bool
}

func (v view) probability() float64 { return float64(v.recent[0]+v.recent[1]+v.recent[2]) / 3 }

// grows is true of a cache that is filling as well.
func (v view) grows() bool { return v.slope > 0 && (v.isRising || v.probability() >= Threshold) }

// Probability is the model's, at the scale where it is highest.
func (o *opinion) Probability() (highest float64) {
	for _, v := range o.views {
		highest = max(highest, v.probability())
	}
	return highest
}

// growth is in bytes an epoch, by the longest window that shows any.
func (o *opinion) growth() (slope float64) {
	for _, v := range o.views {
		if v.grows() {
			slope = float64(v.slope)
		}
	}
	return slope
}

// Judge turns events into verdicts. It is for one goroutine.
type Judge struct {
	ledger
	model Model
	epoch time.Duration
	// Verdicts has one for each site, in whichever processes it is.
	Verdicts []*Verdict
	// Observe, if set, hears of each window that has features, after the site's Probability has taken it in.
	Observe func(s *Site, scale int, f *Features)
}

// NewJudge is for a stream with epochs of some length.
func NewJudge(model Model, epoch time.Duration) *Judge {
	return &Judge{ledger: ledger{window: model.Window}, model: model, epoch: epoch}
}

// Apply takes in an event, and gives the verdicts that are new.
func (j *Judge) Apply(e event.Event) []*Verdict {
	p := j.process(e.Process)
	switch {
	case e.Kind == event.Ticked:
		j.closeEpoch(j.consider)
		return j.conclude()
	case e.Kind == event.Started:
		j.start(e.Process, e.Text)
	case e.Kind == event.Lost:
		j.lose(e.Samples, e.Frees)
	case e.Kind == event.Confirmed:
		if v := j.verdictOn(e.Site); v != nil {
			v.IsConfirmed = true
		}
	case p == nil:
	case e.Kind == event.Allocated:
		j.allocate(p, e)
	case e.Kind == event.Freed:
		j.free(p, e.Address)
	case e.Kind == event.Ended:
		j.end(e.Process)
	case e.Kind == event.Measured:
		p.Used, p.Limit, p.rise = e.Used, e.Limit, e.Used-min(e.Used, cmp.Or(p.Used, e.Used))
	case e.Kind == event.Scanned:
		j.takeScan(p, int(min(e.Epoch, uint64(j.Epochs))), e.Unreferenced)
	}
	return nil
}

// lose forgets every block if a free has been lost, since that may have been any of them.
func (j *Judge) lose(samples, frees uint64) {
	j.LostSamples, j.LostFrees = j.LostSamples+samples, j.LostFrees+frees
	for _, p := range j.processes {
		if frees > 0 {
			j.forget(p)
		}
	}
}

func (j *Judge) consider(s *Site, scale int, w Window) {
	v := &s.views[scale]
	*v = view{recent: [3]float32{0, v.recent[0], v.recent[1]}}
	if s.Samples < fewestSurvivors {
		return
	}
	if f, hasEnough := w.Features(); hasEnough {
		slope, _ := w.Slope()
		v.recent[0], v.slope, v.isRising = float32(j.model.Predict(&f)), float32(slope)/float32(EpochsInStep(scale)), SlopeRule(&f) > 0
		if j.Observe != nil {
			j.Observe(s, scale, &f)
		}
	}
}

// Scan asks which of a process's blocks are unreferenced. The answer is a Scanned event, with the same Epoch.
type Scan struct {
	Process, Epoch uint64
	Blocks         []reach.Block
}

// NextScan gives a process with a site that is due for one, or with isForced each in turn.
func (j *Judge) NextScan(isForced bool) (Scan, bool) {
	var chosen *Site
	for _, p := range j.processes {
		for _, s := range p.sites {
			isDue := isForced || j.wantsScan(s)
			if isDue && s.scanAt <= j.Epochs && (chosen == nil || s.scanAt < chosen.scanAt) {
				chosen = s
			}
		}
	}
	if chosen == nil {
		return Scan{}, false
	}
	p := chosen.Process
	for _, s := range p.sites {
		if j.wantsScan(s) {
			s.wait = min(max(2*s.wait, shortestWait), longestWait)
			s.scanAt = j.Epochs + s.wait
		}
		if isForced {
			s.scanAt = j.Epochs + 2*shortestWait
		}
	}
	// A block of the last epoch may have no pointer yet but in a register.
	scan := Scan{Process: p.ID, Epoch: uint64(max(0, j.Epochs-1))}
	for address, b := range p.blocks {
		if uint64(b.born) < scan.Epoch {
			scan.Blocks = append(scan.Blocks, reach.Block{Address: address, Size: b.size, Site: b.site.Key, Born: int(b.born), IsSuspect: b.site.Probability() >= Threshold})
		}
	}
	return scan, true
}

func (j *Judge) wantsScan(s *Site) bool {
	v := j.verdictOn(s.Key)
	return (s.Probability() >= Threshold || j.nearsLimit(s)) && (v == nil || v.IsReferenced)
}

func (j *Judge) takeScan(p *Process, before int, unreferenced []uint64) {
	for _, s := range p.sites {
		s.lost, s.scannedBefore = nil, before
	}
	for _, address := range unreferenced {
		// A later block may have been given the address.
		if b, isLive := p.blocks[address]; isLive && int(b.born) < before {
			b.isUnreferenced, b.site.lost = true, append(b.site.lost, address)
			p.blocks[address] = b
		}
	}
}
