package probes

import (
	"slices"
	"strings"
)

// registerIndex is the place in the kernel's pt_regs of a register, by any of its names, or -1.
func registerIndex(name string) int {
	order := []string{"r15", "r14", "r13", "r12", "bp", "bx", "r11", "r10", "r9", "r8", "ax", "cx", "dx", "si", "di", 19: "sp"}
	return slices.IndexFunc(order, func(short string) bool {
		return short != "" && slices.Contains([]string{short, "r" + short, "e" + short, short + "d", short + "w", short + "b", strings.TrimSuffix(short, "x") + "l"}, name)
	})
}
