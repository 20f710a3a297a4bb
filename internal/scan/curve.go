package scan

import (
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan/exec"
)

// curveOf says how many blocks would have been reached, and in how many steps, had every function been stopped after
// the same number of steps. Unlike a running total, that does not depend on the order in which functions are analysed.
func curveOf(results []*exec.Result) []finding.Reach {
	var curve []finding.Reach
	for limit, whole := 0, false; !whole; limit += max(4, limit/4) {
		var point finding.Reach
		whole = true
		for _, r := range results {
			reached, _ := slices.BinarySearch(r.ReachedAt, int32(limit))
			point.Steps, point.Blocks = point.Steps+min(limit, r.Steps), point.Blocks+reached
			whole = whole && r.Steps < limit
		}
		curve = append(curve, point)
	}
	return slices.Compact(curve)
}
