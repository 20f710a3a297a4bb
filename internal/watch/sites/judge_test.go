package sites_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/model"
	"github.com/memward/memward/internal/watch/sites"
)

const pid, weight = 7, 4096

// service plays a process, and answers the judge's scans truly.
type service struct {
	*sites.Judge
	next   uint64
	isLost map[uint64]bool
	due    map[int][]uint64
}

func newService(t *testing.T) *service {
	m, err := model.Open("")
	if err != nil {
		t.Fatal(err)
	}
	s := &service{Judge: sites.NewJudge(m, time.Second), isLost: map[uint64]bool{}, due: map[int][]uint64{}}
	s.Apply(event.Event{Kind: event.Started, Process: pid, Detail: &event.Detail{Text: "server"}})
	return s
}

func stackAt(offset uint64) *event.Stack {
	return event.NewStack([]event.Frame{{Module: &event.Module{Path: "server"}, Offset: offset}})
}

func (s *service) allocate(site uint64) uint64 {
	s.next += 64
	s.Apply(event.Event{Kind: event.Allocated, Process: pid, Address: s.next, Size: 64, Weight: weight, Stack: stackAt(site)})
	return s.next
}

func (s *service) borrow(site uint64, epochs int) {
	s.due[s.Epochs+epochs] = append(s.due[s.Epochs+epochs], s.allocate(site))
}

func (s *service) lose(site uint64) { s.isLost[s.allocate(site)] = true }

func (s *service) run(epochs int, work func()) {
	for range epochs {
		work()
		for _, address := range s.due[s.Epochs] {
			s.Apply(event.Event{Kind: event.Freed, Process: pid, Address: address})
		}
		s.Apply(event.Event{Kind: event.Ticked})
		if scan, isDue := s.NextScan(false); isDue {
			answer := &event.Detail{Epoch: scan.Epoch}
			for _, b := range scan.Blocks {
				if s.isLost[b.Address] {
					answer.Unreferenced = append(answer.Unreferenced, b.Address)
				}
			}
			s.Apply(event.Event{Kind: event.Scanned, Process: pid, Detail: answer})
		}
	}
}

func TestLeakAmongHealthySitesIsNamedWithItsRate(t *testing.T) {
	s := newService(t)
	s.run(30, func() {
		for range 40 {
			s.borrow(1, 0)
			s.borrow(2, 3)
		}
		for range 5 {
			s.lose(1)
			s.allocate(3)
		}
	})
	if len(s.Verdicts) != 1 || s.Verdicts[0].Site != stackAt(1).Site || math.Abs(s.Verdicts[0].BytesPerHour/(5*weight*3600)-1) > 0.05 {
		t.Fatalf("%d verdicts: %+v", len(s.Verdicts), s.Top(3))
	}
	if top := s.Top(3); top[0].State != sites.Leaking || top[1].State != sites.Growing || top[2].State != sites.Steady {
		t.Errorf("%+v", top)
	}
}

func TestRareLeakIsFoundAtALongerScale(t *testing.T) {
	s := newService(t)
	s.run(1500, func() {
		if s.borrow(1, 1); s.Epochs%50 == 0 {
			s.lose(1)
		}
	})
	if len(s.Verdicts) != 1 {
		t.Errorf("%+v", s.Top(1))
	}
}

func TestLossAtStartUpIsNoLeak(t *testing.T) {
	s := newService(t)
	s.run(2, func() {
		for range 50 {
			s.lose(1)
		}
	})
	if s.run(400, func() { s.borrow(1, 1) }); len(s.Verdicts) != 0 {
		t.Errorf("%+v", s.Verdicts[0])
	}
}

func TestCacheIsAFindingOnlyNearTheLimit(t *testing.T) {
	const limit = 100 * 10 * weight
	s := newService(t)
	fill := func() {
		for range 10 {
			s.allocate(1)
		}
		s.allocate(2)
		s.Apply(event.Event{Kind: event.Measured, Process: pid, Detail: &event.Detail{Used: uint64(s.Epochs) * 10 * weight, Limit: limit}})
	}
	if s.run(88, fill); len(s.Verdicts) != 0 {
		t.Fatalf("%+v", s.Verdicts[0])
	}
	if s.run(7, fill); len(s.Verdicts) != 1 || !s.Verdicts[0].IsReferenced || s.Verdicts[0].TimeLeft.Round(time.Second) != 6*time.Second {
		t.Errorf("%d verdicts: %+v", len(s.Verdicts), s.Top(1))
	}
	if s.run(100, func() {}); len(s.Verdicts) != 0 {
		t.Error("it is still a finding at its cap")
	}
}

func TestDroppedFreesAreNoLeak(t *testing.T) {
	s := newService(t)
	// A block that has been freed has no pointers.
	s.run(300, func() {
		s.lose(1)
		s.Apply(event.Event{Kind: event.Lost, Detail: &event.Detail{Frees: 1}})
	})
	if len(s.Verdicts) != 0 || s.LostFrees != 300 {
		t.Errorf("%d verdicts, %+v", len(s.Verdicts), s.Totals)
	}
}

func TestLiveBytesAreThoseOfTheBlocksNotFreed(t *testing.T) {
	for seed := range uint64(40) {
		s, random, live := newService(t), rand.New(rand.NewPCG(seed, 0)), map[uint64]uint64{}
		s.run(100, func() {
			for range random.IntN(20) {
				e := event.Event{Kind: event.Freed, Process: pid, Address: random.Uint64N(200)}
				if delete(live, e.Address); random.IntN(2) == 0 {
					e.Kind, e.Weight, e.Stack = event.Allocated, 1+random.Uint64N(1000), stackAt(random.Uint64N(30))
					live[e.Address] = e.Weight
				}
				s.Apply(e)
			}
		})
		var want, bySite, byStack uint64
		for _, bytes := range live {
			want += bytes
		}
		for _, row := range s.Top(100) {
			bySite += row.LiveBytes
		}
		for _, h := range s.Heap(pid) {
			byStack += uint64(h.Bytes)
		}
		if bySite != want || byStack != want {
			t.Fatalf("seed %d: %d and %d, want %d", seed, bySite, byStack, want)
		}
	}
}

func TestSitesPastTheBoundAreCountedAsDropped(t *testing.T) {
	s := newService(t)
	for site := range uint64(5000) {
		s.allocate(site)
	}
	if kept := len(s.Top(5000)); kept != 4096 || s.LostSamples != 5000-4096 {
		t.Errorf("%d kept, %+v", kept, s.Totals)
	}
}
