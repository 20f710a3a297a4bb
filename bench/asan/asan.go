// Package asan reads the reports of AddressSanitizer and LeakSanitizer, the benchmarks' ground truth.
package asan

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

// Compile is the command that builds with ASan. Without optimisation, no bug is optimised away.
const Compile = tool.Compiler + " -w -O0 -g -fsanitize=address"

var (
	heading = regexp.MustCompile(`ERROR: AddressSanitizer: (?:attempting )?([\w-]+)|^(?:Direct|Indirect) (leak) of`)
	frame   = regexp.MustCompile(`^\s+#\d+ \S+ in \S+ (\S+\.[chyl]):(\d+)`)
)

func kindOf(word string) finding.Kind {
	switch word {
	case "heap-use-after-free":
		return finding.UseAfterFree
	case "free":
		return finding.InvalidFree
	case "stack-buffer-underflow", "dynamic-stack-buffer-overflow":
		return finding.StackOverflow
	}
	return finding.Kind(word)
}

// Parse gives a warning for each error and each leak. Its places are the frames
// of the first stack that have source: the faulty access, or a leak's allocation.
func Parse(log string) (warnings []tool.Warning) {
	for paragraph := range strings.SplitSeq(log, "\n\n") {
		var w tool.Warning
		for line := range strings.Lines(paragraph) {
			if match := heading.FindStringSubmatch(line); match != nil {
				w = tool.Warning{Kind: kindOf(match[1] + match[2]), Message: strings.TrimSpace(line)}
			} else if strings.Contains(line, "address points to the zero page") {
				w.Kind = finding.NullDeref
			} else if match := frame.FindStringSubmatch(line); match != nil {
				number, _ := strconv.Atoi(match[2]) // digits
				w.Places = append(w.Places, finding.Location{File: filepath.Base(match[1]), Line: number})
			}
		}
		if w.Kind != "" && len(w.Places) > 0 {
			warnings = append(warnings, w)
		}
	}
	return warnings
}
