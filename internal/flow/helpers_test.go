package flow

import (
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/ir/irtest"
)

const prelude = "#include <setjmp.h>\n#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>\n" +
	"#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"

func testLibrary(name string) (External, bool) {
	e, ok := map[string]External{
		"malloc": {}, "strlen": {}, "printf": {}, "vprintf": {},
		"free":   {Keeps: 1},
		"strcpy": {Writes: 1, ReturnsArg: 1},
		"strchr": {ReturnsArg: 1},
		"scan":   {Writes: 1 << 63},
		"fill":   {Writes: 1},
		"exit":   {NoReturn: true},
		"quit":   {NoReturn: true},
		"qsort":  {Writes: 1, CallsBack: true},
	}[name]
	return e, ok
}

// subject is a compiled and analysed program.
type subject struct {
	*Program
	t *testing.T
}

func analyseC(t *testing.T, text string, others ...string) subject {
	t.Helper()
	return subject{AnalyseProgram(irtest.C(t, append([]string{prelude + text}, others...)...), testLibrary, 2), t}
}

func analyseCXX(t *testing.T, text string) subject {
	t.Helper()
	return subject{AnalyseProgram(irtest.CXX(t, text), testLibrary, 2), t}
}

func (s subject) proc(name string) *ir.Proc {
	s.t.Helper()
	return irtest.Proc(s.t, s.source, name)
}

func (s subject) body(name string) *Body {
	s.t.Helper()
	return s.Bodies[s.proc(name).ID]
}

// expect checks what describe says of each function.
func (s subject) expect(describe func(*ir.Proc) string, want map[string]string) {
	s.t.Helper()
	for name, text := range want {
		if got := describe(s.proc(name)); got != text {
			s.t.Errorf("%s: got %q, want %q", name, got, text)
		}
	}
}

// last finds a function's last instruction with one of the operations.
func (s subject) last(proc *ir.Proc, ops ...ir.Op) int32 {
	s.t.Helper()
	for id := len(proc.Instrs) - 1; id >= 0; id-- {
		if slices.Contains(ops, proc.Instrs[id].Op) {
			return int32(id)
		}
	}
	s.t.Fatalf("%s has no %v", proc.Name, ops)
	return 0
}

func variableName(proc *ir.Proc, id int32) string {
	if variable := proc.Instrs[id].Variable; variable != nil {
		return variable.Name
	}
	return "_"
}

func procNames(procs []*ir.Proc) string {
	var names []string
	for _, proc := range procs {
		name := proc.SourceName
		if name == "" {
			name = proc.Name
		}
		names = append(names, name)
	}
	return sortedWords(names)
}

func sortedWords(words []string) string {
	slices.Sort(words)
	return strings.Join(words, " ")
}
