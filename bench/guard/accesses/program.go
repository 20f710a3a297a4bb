// Package accesses generates programs whose memory accesses lie at the edges of what the guard proves.
//
// A program is many independent cases, each with one access to a line. [Harness] runs them on many inputs, and gives
// them objects that are exactly large enough, or slightly damaged. No access strays further than a red zone,
// so a run that ASan passes has one right output.
package accesses

import (
	_ "embed" // the C around the cases
	"fmt"
	"math/rand/v2"
	"strings"
)

// Harness is the C that a program is linked with. It must be compiled without ASan.
//
//go:embed harness/main.c
var Harness string

//go:embed harness/prelude.h
var prelude string

// Program returns the source of a file with so many cases.
func Program(seed uint64, cases int, cxx bool) string {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 0)), cxx: cxx}
	families := []func(){w.bounded, w.bounded, w.scoped, w.straight, w.straight, w.neighbours, w.loop, w.loop, w.loop, w.table, w.wrapping, w.wrapping}
	var file, names strings.Builder
	for w.number = range cases {
		w.top.Reset()
		w.body.Reset()
		families[w.number%len(families)]()
		fmt.Fprintf(&file, "\n%sstatic u64 case%d(long x, long n, u64 bits) {\nu64 s = 1;\n%sreturn s;\n}\n", &w.top, w.number, &w.body)
		fmt.Fprintf(&names, "case%d, ", w.number)
	}
	return fmt.Sprintf("%s%s\nu64 (*cases[])(long, long, u64) = {%s0};\n", prelude, &file, &names)
}

// writer writes a case: a function of a small number x, a count n and random bits, which returns the hash s.
type writer struct {
	*rand.Rand
	cxx bool
	// top holds what the case needs at file scope.
	top, body     strings.Builder
	number, names int
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.body, format+"\n", args...) }

func (w *writer) name(prefix string) string {
	w.names++
	return fmt.Sprint(prefix, w.names)
}

func (w *writer) oneIn(n int) bool { return w.IntN(n) == 0 }

func pick[T any](w *writer, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *writer) bit() string { return fmt.Sprintf("(bits >> %d & 1)", w.IntN(60)) }

func (w *writer) seldom() string { return fmt.Sprintf("((bits >> %d & 3) == 0)", w.IntN(60)) }

// element is a type of the prelude.
type element struct {
	name        string
	size, align int
}

func (w *writer) element() element {
	if w.oneIn(4) {
		return pick(w, element{"packed16", 2, 1}, element{"packed32", 4, 1}, element{"packed64", 8, 1},
			element{"vec128", 16, 8}, element{"packed128", 16, 1}, element{"vec256", 32, 8})
	}
	return pick(w, element{"u8", 1, 1}, element{"u16", 2, 2}, element{"u32", 4, 4}, element{"u64", 8, 8})
}

func (w *writer) access(e element, address string) {
	switch at := fmt.Sprintf("*(%s *)(%s)", e.name, address); {
	case w.oneIn(3):
		w.line("%s = (%s){0} + (u8)s;", at, e.name)
	case w.oneIn(4):
		w.line("%s += (u8)s;", at)
	case e.size > 8:
		w.line("s = s * 31 + fold%d(%s);", 8*e.size, at)
	default:
		w.line("s = s * 31 + %s;", at)
	}
}

// member is an access at a constant offset.
type member struct {
	element
	offset int
}

// members lie within some bytes of offset 0. It also returns the bytes that they span.
func (w *writer) members(count, below, above int) (all []member, from, to int) {
	for range count {
		e := w.element()
		m := member{e, (w.IntN(below+above+1) - below) / e.align * e.align}
		if len(all) == 0 {
			from, to = m.offset, m.offset
		}
		all, from, to = append(all, m), min(from, m.offset), max(to, m.offset+e.size)
	}
	return all, from, to
}
