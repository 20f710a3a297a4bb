package proof

import (
	"math"
	"slices"

	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/guard/shadow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

const (
	// furthestNeighbour keeps a merged test's shadow mapped if that of its first access is: the last page of the address space is unused.
	furthestNeighbour = 4000
	mostNeighbours    = 48
	// rarest is the least likelihood of a neighbour that is worth the code which has to be copied up to it.
	rarest = 0.1
	// provisoCost is the machine instructions that test one proviso, and leastGain those that a test has to save.
	provisoCost = 2
	leastGain   = 1.5
)

// merge lets one test at a check stand for it and for later ones at nearby addresses.
func (p *prover) merge() {
	type family struct {
		terms string
		epoch int32
	}
	open, families := p.open(), map[family][]int{}
	familyOf := func(i int) family {
		sum, _ := p.HopefulSum(p.checks[i].Address)
		return family{scalar.Key(sum.Terms), p.epochs[p.checks[i].ID]}
	}
	for _, i := range open {
		if _, known := p.HopefulSum(p.checks[i].Address); known {
			families[familyOf(i)] = append(families[familyOf(i)], i)
		}
	}
	for _, i := range open {
		if members := families[familyOf(i)]; len(members) > 0 && members[0] == i {
			if families[familyOf(i)] = members[1:]; p.Outcomes[i].Reason == "" {
				p.mergeInto(i, members[1:min(len(members), mostNeighbours)])
			}
		}
	}
}

// group is checks at offsets from one address.
type group struct {
	members  []int
	probes   []int64
	provisos []scalar.Proviso
	saving   float64
	// inArray says that the address has an index, so that it is seldom near its object's end.
	inArray bool
}

func (g group) with(i int, c Check, offset int64, provisos []scalar.Proviso, likelihood float64) group {
	probes := slices.Clone(g.probes)
	for _, probe := range c.Probes() {
		probes = append(probes, offset+probe)
	}
	return group{append(slices.Clip(g.members), i), probes, scalar.Conjoin(g.provisos, provisos), g.saving + likelihood*shadow.CheckCost, g.inArray}
}

// windows gives the cheapest window, and the exact one.
func (g group) windows() (quick, exact shadow.Window) {
	exact = shadow.NewWindow(g.probes)
	if loose, ok := exact.Loose(); ok && g.inArray && loose.Cost() < exact.Cost() {
		return loose, exact
	}
	return exact, exact
}

func (g group) gain() float64 {
	quick, _ := g.windows()
	gain := g.saving - quick.Cost() - provisoCost*float64(len(g.provisos))
	if quick.First < 0 {
		return gain - provisoCost
	}
	return gain
}

func (g group) test(address *llvm.Code) (parts []llvm.Test) {
	for _, proviso := range g.provisos {
		parts = append(parts, llvm.Test{Quick: []*llvm.Code{between(codeOf(proviso.Terms, 0), proviso.Lo, proviso.Hi)}})
	}
	quick, exact := g.windows()
	if quick.First < 0 { // there is no shadow below a null pointer's
		parts = append(parts, llvm.Test{Quick: []*llvm.Code{address.Is(ir.UGreaterEqual, llvm.Number(-quick.First))}})
	}
	test := llvm.Test{Quick: []*llvm.Code{quick.Clear(address)}}
	if quick.Cost() < exact.Cost() {
		test.Slow = exact.Clear(address)
	}
	return append(parts, test)
}

func (p *prover) mergeInto(first int, later []int) {
	anchor := p.checks[first]
	sum, _ := p.Sum(anchor.Address)
	all := group{inArray: len(sum.Terms) > 1}.with(first, anchor, 0, nil, 1)
	best := all
	for _, i := range later {
		c := p.checks[i]
		likelihood := min(p.frequencyOf(c.ID)/p.frequencyOf(anchor.ID), 1)
		offset, provisos, ok := p.distance(anchor, c)
		if ok && p.Outcomes[i].Reason == "" && likelihood >= rarest && p.Precedes(anchor.ID, c.ID) && math.Abs(float64(offset))+float64(c.Size) <= furthestNeighbour {
			// A neighbour that does not pay by itself may make the next ones free.
			if all = all.with(i, c, offset, provisos, likelihood); all.gain() >= best.gain() {
				best = all
			} else if alone := best.with(i, c, offset, provisos, likelihood); alone.gain() >= best.gain() {
				best = alone
			}
		}
	}
	if best.gain() >= leastGain {
		p.cover(Test{At: anchor.ID, Parts: best.test(llvm.Value(anchor.Address, false))}, best.members,
			Outcome{Merged, "one test covers it and its neighbours, at", anchor.ID})
	}
}

// distance is how far a check's address is from an earlier one's, provided that some sums do not wrap.
func (p *prover) distance(from, to Check) (offset int64, provisos []scalar.Proviso, ok bool) {
	if from.Address.Kind != ir.Result {
		return 0, nil, false
	}
	a, _ := p.Sum(from.Address)
	b, _ := p.Sum(to.Address)
	if !slices.Equal(a.Terms, b.Terms) {
		a, _ = p.HopefulSum(from.Address)
		b, _ = p.HopefulSum(to.Address)
	}
	provisos = scalar.Conjoin(a.Provided, b.Provided)
	for _, proviso := range provisos {
		if slices.ContainsFunc(proviso.Terms, func(t scalar.Term) bool { return t.Value.Kind == ir.Result && !p.Precedes(t.Value.Index, from.ID) }) {
			return 0, nil, false
		}
	}
	return b.K - a.K, provisos, true
}

// cover adds a test that stands for some checks.
func (p *prover) cover(test Test, members []int, outcome Outcome) {
	for _, i := range members {
		test.Covers, p.Outcomes[i] = append(test.Covers, p.checks[i].ID), outcome
	}
	p.Tests = append(p.Tests, test)
}
