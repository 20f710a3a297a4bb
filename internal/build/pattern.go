package build

import (
	"regexp"
	"sync"
)

// lazyRegexp is compiled on first use, so that commands which never need it start fast.
type lazyRegexp struct {
	get func() *regexp.Regexp
}

func newLazyRegexp(pattern string) *lazyRegexp {
	return &lazyRegexp{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

func (r *lazyRegexp) MatchString(s string) bool { return r.get().MatchString(s) }

func (r *lazyRegexp) FindStringSubmatch(s string) []string { return r.get().FindStringSubmatch(s) }
