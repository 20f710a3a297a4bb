package crash

import (
	"regexp"

	"github.com/memward/memward/internal/finding"
)

// leaksFollow heads a list of leaks, each of which is a report.
const leaksFollow = "LeakSanitizer: detected memory leaks"

func leakSanitizer() format {
	return format{
		tool: "lsan",
		start: on(`^(Direct|Indirect) leak of (\d+) byte\(s\) in (\d+) object`, func(d *draft, m []string) {
			d.Kind, d.What = finding.Leak, "memory allocated here is never freed"
			d.Indirect, d.Bytes, d.Blocks = m[1] == "Indirect", number(m[2]), number(m[3])
		}),
		end: regexp.MustCompile(`^SUMMARY: `),
	}
}
