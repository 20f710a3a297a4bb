// Package asan reads the reports of AddressSanitizer and LeakSanitizer, the benchmarks' ground truth.
package asan

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
)

// Compile is the command that builds with ASan. Without optimisation, no bug is optimised away.
const Compile = tool.Compiler + " -w -O0 -g -fsanitize=address"

// Parse gives a warning for each error and each leak. Its places are the frames
// of the first stack that have C source: the faulty access, or a leak's allocation.
func Parse(log string) (warnings []tool.Warning) {
	reports, _ := crash.Read(strings.NewReader(log)) // a string is always readable
	for _, report := range reports {
		w := tool.Warning{Kind: report.Kind, Message: report.Heading}
		for _, frame := range report.Stack {
			if frame.Line > 0 && slices.Contains([]string{".c", ".h", ".y", ".l"}, filepath.Ext(frame.File)) {
				w.Places = append(w.Places, finding.Location{File: filepath.Base(frame.File), Line: frame.Line})
			}
		}
		if len(w.Places) > 0 {
			warnings = append(warnings, w)
		}
	}
	return warnings
}
