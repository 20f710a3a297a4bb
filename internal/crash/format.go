package crash

import (
	"regexp"
	"strconv"
	"sync"
)

// format is one way of writing reports.
type format struct {
	tool string
	// start matches the first line of a report, and end the line after which nothing belongs to it.
	start rule
	end   *regexp.Regexp
	// details are tried on each line between that is not a frame. The first that matches is applied.
	details []rule
}

// rule is what a line that matches a pattern adds to a report. Match holds the pattern's groups, from 1.
type rule struct {
	pattern *regexp.Regexp
	apply   func(d *draft, match []string)
}

func on(pattern string, apply func(d *draft, match []string)) rule {
	return rule{regexp.MustCompile(pattern), apply}
}

// formats is built on first use, so that commands which read no report start fast.
var formats = sync.OnceValue(func() []format {
	return []format{addressSanitizer(), leakSanitizer(), memorySanitizer(), undefinedBehaviourSanitizer()}
})

// number is 0 for what does not fit: no real line, size or count is as large.
func number(digits string) int64 {
	n, err := strconv.ParseUint(digits, 10, 48)
	if err != nil {
		return 0
	}
	return int64(n)
}
