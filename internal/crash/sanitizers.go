package crash

import (
	"regexp"

	"github.com/memward/memward/internal/finding"
)

func memorySanitizer() format {
	return format{
		tool: "msan",
		start: on(`WARNING: MemorySanitizer: use-of-uninitialized-value`, func(d *draft, _ []string) {
			d.Kind, d.What = finding.UninitializedRead, "an uninitialised value is used"
		}),
		end: regexp.MustCompile(`^SUMMARY: `),
	}
}

func undefinedBehaviourSanitizer() format {
	return format{
		tool: "ubsan",
		start: on(`^\S.*: runtime error: (.+)`, func(d *draft, m []string) {
			d.Kind, d.What = finding.RuntimeError, m[1]
		}),
		end: regexp.MustCompile(`^SUMMARY: `),
	}
}
