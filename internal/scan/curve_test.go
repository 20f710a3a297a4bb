package scan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir/irtest"
)

// correlated is a function whose nests of branches all test the same values, against other bounds each time.
func correlated() string {
	var text strings.Builder
	text.WriteString("void f(const unsigned char *in, int *out) {")
	for nest := range 4 {
		for level := range 5 {
			fmt.Fprintf(&text, "if (in[%d] %c %d) out[%d] = %d; else {", level, "<>"[(nest+level)%2], 20+(nest*71+level*37)%200, level, nest)
		}
		text.WriteString("out[5]++; }}}}}")
	}
	return text.String() + "}"
}

func TestCoverVisitsCorrelatedBlocksOnce(t *testing.T) {
	t.Parallel()
	result := scan(t, irtest.C(t, correlated()), Options{})
	if result.Reached != result.Blocks || result.CoveringVisits != result.Blocks {
		t.Errorf("reached %d of %d blocks in %d visits", result.Reached, result.Blocks, result.CoveringVisits)
	}
}

func TestCurveRisesToTheTotals(t *testing.T) {
	t.Parallel()
	program := irtest.C(t, correlated()+"int g(int x) { return x ? 1 : x + 2; }")
	for _, search := range []string{"mpc", "dfs", "bfs"} {
		result := scan(t, program, Options{Search: search})
		curve := result.Curve
		if curve[0] != (finding.Reach{}) || curve[len(curve)-1] != (finding.Reach{Steps: result.Steps, Blocks: result.Reached}) ||
			!slices.IsSortedFunc(curve, func(a, b finding.Reach) int { return min(a.Steps-b.Steps, a.Blocks-b.Blocks) }) {
			t.Errorf("%s reached %d blocks in %d steps, but its curve is %v", search, result.Reached, result.Steps, curve)
		}
	}
}
