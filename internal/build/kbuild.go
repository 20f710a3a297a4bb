package build

import (
	"os"
	"path/filepath"
	"strings"
)

// KernelUnit reads the command that the kernel's build has kept beside a source's object file. It ran in the first of dirs that is a
// configured kernel.
func KernelUnit(source string, dirs []string) (Unit, bool) {
	record, _ := os.ReadFile(filepath.Join(filepath.Dir(source), "."+strings.TrimSuffix(filepath.Base(source), ".c")+".o.cmd")) // then it has no command
	first, _, _ := strings.Cut(string(record), "\n")
	_, command, _ := strings.Cut(first, ":=")
	for _, dir := range dirs {
		commands, _ := splitShell(dir, command) // then there are none
		if _, err := os.Stat(filepath.Join(dir, "include/generated/autoconf.h")); err == nil && len(commands) > 0 && len(commands[0].args) > 1 {
			// The tree may have been moved since.
			words := commands[0].args
			words[len(words)-1] = source
			return UnitOf(dir, words, source)
		}
	}
	return Unit{}, false
}
