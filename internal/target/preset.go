package target

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/memward/memward/internal/spelling"
)

// Option is one of ASan's run-time options, with the detection that its value costs.
type Option struct{ Name, Value, GivesUp string }

func presets() map[string][]Option {
	return map[string][]Option{
		"deploy": {
			{"detect_leaks", "0", "leaks"},
			{"detect_stack_use_after_return", "0", "uses of a local variable after its function returned; those after its scope are still caught"},
			{"quarantine_size_mb", "16", "uses after free once 16 MB more have been freed, instead of 256"},
			{"malloc_context_size", "5", "all but 5 frames of allocation and free stacks, instead of 30"},
			{"max_redzone", "256", "overflows that skip more than 256 bytes past a large block, instead of up to 2048"},
			{"max_malloc_fill_size", "0", "the garbage in new blocks that makes uninitialised reads fail early"},
			{"allocator_may_return_null", "1", "reports of impossible allocations: malloc returns NULL, as it does without ASan"},
			{"detect_odr_violation", "0", "globals that are defined twice"},
		},
	}
}

// Preset returns the options of a name.
func Preset(name string) ([]Option, error) {
	options, known := presets()[name]
	if !known {
		return nil, fmt.Errorf("there is no preset '%s'\n  %s", name, spelling.Advice(name, slices.Sorted(maps.Keys(presets()))))
	}
	return options, nil
}

// Format writes options as ASAN_OPTIONS takes them.
func Format(options []Option) string {
	var pairs []string
	for _, option := range options {
		pairs = append(pairs, option.Name+"="+option.Value)
	}
	return strings.Join(pairs, ":")
}
