package accesses

import (
	"fmt"
	"strings"
)

// straight makes repeated and neighbouring accesses to two objects, on many paths.
func (w *writer) straight() {
	reach := pick(w, 8, 24, 64, 300)
	members, from, to := w.members(2+w.IntN(6), pick(w, 0, reach), reach)
	w.line("char *volatile saved = object(%[1]d, %[2]d), *p = saved, *q = object(%[1]d, %[2]d);", from, to)
	w.statements(4+w.IntN(5), 2, func() {
		m := pick(w, members...)
		w.access(m.element, fmt.Sprintf("%s + %d", pick(w, "p", "p", "p", "q"), m.offset))
	})
}

// neighbours makes a run of accesses that one test could cover.
func (w *writer) neighbours() {
	reach := pick(w, 6, 12, 24, 48)
	members, from, to := w.members(4+w.IntN(4), pick(w, 0, reach), reach)
	w.line("char *p = object(%d, %d);", from, to)
	for _, m := range members {
		if w.oneIn(6) {
			w.line("if %s", w.bit())
		}
		w.access(m.element, fmt.Sprintf("p + %d", m.offset))
	}
}

func (w *writer) statements(count, depth int, access func()) {
	inner := func() { w.statements(1+w.IntN(2), depth-1, access) }
	for range count {
		switch choice := w.IntN(24); {
		case choice < 2:
			w.event()
		case choice < 10 && depth > 0:
			pick(w, w.branch, w.branch, w.branch, w.repeat, w.repeat, w.choose, w.jumpInto, w.dispatch, w.unwind)(inner)
		default:
			access()
		}
	}
}

// event may end p's object, or only look as if it could.
func (w *writer) event() {
	fmt.Fprintf(&w.body, pick(w,
		"if %s release(p);\n", "if %s shrink(p);\n", "s = look(p, s, %s);\n", "s = descend(p, 2, %s);\n",
		"replaced(p, %s);\n", "s = quiet(s + %s);\n", "if %s s = quiet(s);\n"), w.seldom())
}

func (w *writer) branch(inner func()) {
	w.line("if %s {", w.bit())
	if inner(); w.oneIn(2) {
		w.line("} else {")
		inner()
	}
	w.line("}")
}

func (w *writer) repeat(inner func()) {
	w.line("ROLLED for (long k = 0; k < (n & 3); k++) {")
	if inner(); w.oneIn(3) {
		w.event()
	}
	w.line("}")
}

func (w *writer) choose(inner func()) {
	w.line("switch (x & 7) {")
	for _, label := range []string{"case 0: case 5:", "case 1:", "case 2:", "default:"} {
		w.line("%s {", label)
		inner()
		w.line("} %s", pick(w, "break;", "break;", ""))
	}
	w.line("}")
}

// jumpInto makes a loop with two ways in.
func (w *writer) jumpInto(inner func()) {
	label := w.name("middle")
	w.line("{ long k = n & 3; if %s goto %s; do { {", w.bit(), label)
	inner()
	w.line("} %s: {", label)
	inner()
	w.line("} } while (k-- > 0); }")
}

// dispatch uses computed goto, once in a case: C++ forbids the jumps that a second could make into the first's scope.
func (w *writer) dispatch(inner func()) {
	if strings.Contains(w.body.String(), "goto *") {
		inner()
		return
	}
	label := w.name("step")
	w.line("{ static void *const to[] = {&&%[1]sa, &&%[1]sb, &&%[1]sc}; u64 code = bits & 15 | 32; goto *to[x & 1];", label)
	for _, suffix := range []string{"a", "b"} {
		w.line("%s%s: {", label, suffix)
		inner()
		w.line("} code >>= 1; goto *to[code == 1 ? 2 : code & 1];")
	}
	w.line("%sc:; }", label)
}

// unwind leaves a callee, which may have freed p's object, by an exception or longjmp.
func (w *writer) unwind(inner func()) {
	if w.cxx {
		w.line("try {")
		inner()
		w.line("escape(p, %s, %s); } catch (int) {", w.bit(), w.bit())
		inner()
		w.line("}")
		return
	}
	// After longjmp, only what is volatile has a value.
	w.line("{ volatile u64 before = s; if (!setjmp(landing)) {")
	w.line("escape(p, %s, %s); s = before; } else { s = before;", w.bit(), w.bit())
	inner()
	w.line("} }")
}
