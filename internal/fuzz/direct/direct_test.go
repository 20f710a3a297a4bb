package direct

import (
	"os"
	"slices"
	"testing"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/fuzz/corpus"
	"github.com/memward/memward/internal/ir/irtest"
	"github.com/memward/memward/internal/llvm"
)

func TestMain(m *testing.M) {
	llvm.ServeIfChild()
	os.Exit(m.Run())
}

const source = `void sink(int);
void deep(int n) {
	char room[300];
	if (n == 4711)
		sink(room[0]);
}
void other(void) {
	sink(1);
}
void unused(void) {
	sink(2);
}
void (*handler)(int) = deep;
void entry(int a, int b) {
	if (a) {
		sink(3);
		if (b)
			handler(b);
	} else
		other();
}`

// sample gives the map with findings on some lines, and a way to name a line.
func sample(t *testing.T, lines ...int) (*Map, func(lines ...int) []finding.Location) {
	program := irtest.C(t, source)
	at := func(lines ...int) (places []finding.Location) {
		path, _, _ := irtest.Proc(t, program, "entry").Place(irtest.Proc(t, program, "entry").Pos)
		for _, line := range lines {
			places = append(places, finding.Location{File: path, Line: line})
		}
		return places
	}
	var findings []finding.Finding
	for _, place := range at(lines...) {
		findings = append(findings, finding.Finding{Location: place, Evidence: []finding.Evidence{{Witness: []finding.Value{{Name: "n", Value: "99"}}}}})
	}
	return New(program, flow.AnalyseProgram(program, func(string) (flow.External, bool) { return flow.External{}, false }, 1), findings, nil), at
}

func TestPursuitsTellHowNearRunsCame(t *testing.T) {
	m, at := sample(t, 5, 8, 11)
	got := m.Pursuits(at(16, 20))
	if got[0].Fuzzer != finding.NotReached || got[0].Nearest.Line != 17 || got[1].Fuzzer != finding.Reached || got[2].Fuzzer != finding.OutOfReach {
		t.Errorf("got %+v", got)
	}
}

func TestLuresGoToTheNearestEdgeAndGiveWay(t *testing.T) {
	m, at := sample(t, 5)
	compass, unsettled := m.Compass(at(20, 16, 18)), func(finding.Location) bool { return false }
	share := func(lures []corpus.Lure, edge int) (sum float64) {
		for _, lure := range lures {
			if lure.Edge == edge {
				sum += lure.Share
			}
		}
		return sum
	}
	fresh := compass.Lures([]int32{0, 1}, []uint32{0, 0, 0}, unsettled)
	if share(fresh, 0) != 0 || share(fresh, 1) == 0 {
		t.Errorf("the lures are %+v", fresh)
	}
	if nearer := compass.Lures([]int32{0, 1, 2}, []uint32{9, 9, 0}, unsettled); share(nearer, 2) == 0 || share(nearer, 1) != 0 {
		t.Errorf("with the call reached, the lures are %+v", nearer)
	}
	if worn := compass.Lures([]int32{0, 1}, []uint32{0, 1e6, 0}, unsettled); share(worn, 1) > share(fresh, 1)/10 {
		t.Errorf("after much work, the lures are %+v", worn)
	}
	if settled := compass.Lures([]int32{0, 1}, []uint32{0, 0, 0}, func(finding.Location) bool { return true }); len(settled) > 0 {
		t.Errorf("a settled goal has the lures %+v", settled)
	}
	if numbers := fresh[0].Hints.Numbers; numbers[0] != 99 || !slices.Contains(numbers, 300) || !slices.Contains(numbers, 4711) {
		t.Errorf("the hints are %v", numbers)
	}
}
