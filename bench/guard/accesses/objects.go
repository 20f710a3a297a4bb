package accesses

import "fmt"

// index is C that sets i to values from lo to hi, and opens a block.
type index struct {
	code   string
	lo, hi int
}

func (w *writer) index() index {
	n, low := 2+w.IntN(7), w.IntN(5)-2
	form := func(lo, hi int, format string, args ...any) index { return index{fmt.Sprintf(format, args...), lo, hi} }
	return pick(w,
		form(0, n-1, "{ long i = (unsigned)x %% %d;", n),
		form(1-n, n-1, "{ int i = (int)x %% %d;", n),
		form(0, n, "{ long i = x & %d;", n),
		form(1, 7, "{ int i = (x & 6) | 1;"),
		form(0, 7, "{ int i = (x & 5) ^ (n & 3);"),
		form(0, 7, "{ int i = (u8)bits >> 5;"),
		form(-4, 3, "{ int i = (signed char)bits >> 5;"),
		form(0, 255/(30+n), "{ int i = (u8)~x / %d;", 30+n),
		form(0, 6, "{ int i = (x & 3) * (n & 2);"),
		form(0, 3, "{ int i = __builtin_popcount(bits & 7);"),
		form(low, n, "if (x >= %d && x <= %d) { long i = x;", low, n),
		form(0, n-1, "if ((unsigned)x < %d) { unsigned i = x;", n),
		form(0, n-1, "if ((x & 7) != 7 && (x & 7) < %d) { long i = x & 7;", n),
		form(low, n, "{ long i = x < %[1]d ? %[1]d : x > %[2]d ? %[2]d : x;", low, n),
		form(0, n, "{ u64 i = (u64)x < %[1]d ? x : %[1]d;", n),
		form(low, n, "ROLLED for (int i = %d; i <= %d; i++) {", low, n),
		form(low, n, "ROLLED for (long i = %d; i >= %d; i--) {", n, low),
		form(0, 2*n-2, "ROLLED for (unsigned i = 0; i != %d; i += 2) {", 2*n),
		form(0, n-1, "ROLLED for (int i = 0; i < n && i < %d; i++) {", n),
		form(0, n-1, "ROLLED for (int i = 0, k = 0; k < n; k++, i = i == %d ? 0 : i + 1) {", n-1),
	)
}

// bounded indexes an object of known size, which is just large enough or just too small.
func (w *writer) bounded() {
	e, i := w.element(), w.index()
	size, first := (i.hi-i.lo+1)*e.size, 0
	if w.oneIn(6) {
		first = -e.align
	} else if w.oneIn(2) {
		size -= pick(w, 1, 1, e.size)
	}
	use := func() {
		w.line("%s", i.code)
		w.access(e, fmt.Sprintf("p + ((long)i - %d) * %d + %d", i.lo, e.size, first))
		w.line("}")
	}
	if w.oneIn(4) {
		w.inNewBlock(size, use)
		return
	}
	object := w.variable(size)
	if w.oneIn(2) {
		w.line("char *p = %s;", object)
		use()
	} else {
		w.inCallee(object, size, use)
	}
	w.line("s += hash(%s, %d);", object, size)
}

func (w *writer) variable(size int) string {
	name := w.name("v")
	if declaration := fmt.Sprintf("ALIGNED char %s[%d];\n", name, size); w.oneIn(2) {
		w.body.WriteString(declaration)
	} else {
		w.top.WriteString(pick(w, "static ", "") + declaration)
	}
	w.line("fill(%s, %d);", name, size)
	return name
}

func (w *writer) inNewBlock(size int, use func()) {
	w.line("char *p = (char *)%s;", pick(w, fmt.Sprintf("calloc(1, %d)", size), fmt.Sprintf("calloc(%d + (n & 1), 1)", size),
		fmt.Sprintf("malloc(%d);\n__builtin_memset(p, 5, %[1]d)", size)))
	w.line("kept = p;")
	if w.oneIn(3) {
		w.line("if %s %s;", w.seldom(), pick(w, "free(kept)", "kept = (char *)realloc(kept, 999)", "free_kept()"))
	}
	use()
	w.line("s += hash(p, 1);")
}

// inCallee passes objects to a static function, of which one may be smaller, or reach it through a pointer.
func (w *writer) inCallee(object string, size int, use func()) {
	other, callee := w.variable(max(size+pick(w, 0, 8, -1), 1)), w.name("callee")
	caller := w.body.String()
	w.body.Reset()
	use()
	fmt.Fprintf(&w.top, "APART u64 %s(char *p, long x, long n, u64 bits) {\nu64 s = 1;\n%sreturn s;\n}\n", callee, &w.body)
	w.body.Reset()
	w.body.WriteString(caller)
	w.line("s += %s(%s, %s, n, bits);", callee, object, pick(w, "x", "x & 3", "x % 5"))
	if w.oneIn(4) {
		w.line("u64 (*volatile indirect)(char *, long, long, u64) = %s;", callee)
		callee = "indirect"
	}
	w.line("if %s s += %s(%s, %s, n, bits);", w.bit(), callee, other, pick(w, "x", "x & 7", "2"))
}

// scoped uses a local within its scope, and on some paths after it.
func (w *writer) scoped() {
	e, callee := w.element(), w.name("callee")
	size := e.size * pick(w, 4, 5, 160) // ASan poisons a large one by a call
	fmt.Fprintf(&w.top, "APART u64 %s(char *p, long x) { return p[x & 3]; }\n", callee)
	use := func() {
		if w.oneIn(4) {
			w.line("s += %s(p, x);", callee)
		} else {
			w.access(e, fmt.Sprintf("p + (x & 3) * %d", e.size))
		}
	}
	w.line("char *p = 0;\n%s {", pick(w, "", "", "ROLLED for (int k = 0; k <= (n & 1); k++)"))
	if w.oneIn(2) {
		w.line("if (p && %s)", w.seldom())
		use()
	}
	w.line("{ ALIGNED char local[%d];", size)
	w.line(pick(w, "p = fill(local, %d);", "fill(p = local, %d);"), size)
	use()
	w.line("s = quiet(s); }\nif %s", w.seldom())
	use()
	w.line("}")
}
