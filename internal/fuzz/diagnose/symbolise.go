package diagnose

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var bareFrame = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*#(\d+) (0x[0-9a-f]+) +(\((/.+)\+0x([0-9a-f]+)\).*)`)
})

// symbolise rewrites a report's bare frames as a sanitizer would have, which would take it a tenth of a second each time.
func (x *Examiner) symbolise(report string) string {
	var out strings.Builder
	number := 0
	frame := func(address, what string) {
		fmt.Fprintf(&out, "    #%d %s %s\n", number, address, what)
		number++
	}
	for line := range strings.Lines(report) {
		match := bareFrame().FindStringSubmatch(line)
		if match == nil {
			out.WriteString(line)
			continue
		}
		if match[1] == "0" {
			number = 0
		}
		offset, _ := strconv.ParseUint(match[5], 16, 64) // too many digits give an offset that nothing is at
		frames := x.Symbolizer.Frames(match[4], offset)
		if frames == nil && x.Unnamed != nil {
			frames = x.Unnamed.Frames(match[4], offset)
		}
		if frames == nil {
			frame(match[2], " "+match[3])
		}
		for _, f := range frames {
			place := match[3]
			if f.File != "" {
				place = strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("%s:%d:%d", filepath.Clean(f.File), f.Line, f.Column), ":0"), ":0")
			}
			frame(match[2], "in "+f.Function+" "+place)
		}
	}
	return out.String()
}
