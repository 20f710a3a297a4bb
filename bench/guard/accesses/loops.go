package accesses

import (
	"fmt"
	"strings"
)

// header opens a loop whose position runs over the multiples of step below n, and returns that position.
func (w *writer) header(i string, step int) string {
	form := pick(w,
		[2]string{"for (TYPE I = 0; I < (TYPE)n; I += STEP)", "I"},
		[2]string{"for (TYPE I = 1; I <= (TYPE)n; I += STEP)", "I - 1"},
		[2]string{"for (TYPE I = 0; I != (TYPE)ROUND; I += STEP)", "I"},
		[2]string{"for (TYPE I = ROUND; I > 0; I -= STEP)", "I - STEP"},
		[2]string{"for (TYPE I = ROUND; I != 0; I -= STEP)", "I - STEP"},
		[2]string{"for (int I = ROUND - STEP; I >= 0; I -= STEP)", "I"},
		[2]string{"for (long I = x; I < x + n; I += STEP)", "I - x"},
		[2]string{"for (unsigned I = x; I != (unsigned)(x + ROUND); I += STEP)", "I - (unsigned)x"},
		[2]string{"for (char *I = p; I < p + n; I += STEP)", "I - p"},
		[2]string{"for (char *I = p + ROUND; I != p; I -= STEP)", "I - p - STEP"},
		[2]string{"for (TYPE I = 0; I < (TYPE)n && s % 16 != 3; I += STEP)", "I"},
	)
	expand := strings.NewReplacer("TYPE", pick(w, "int", "unsigned", "long", "u64", "short"), "I", i,
		"STEP", fmt.Sprint(step), "ROUND", fmt.Sprintf("((n + %d) / %[2]d * %[2]d)", step-1, step))
	w.line("%s %s {", pick(w, "ROLLED", "ROLLED", "ROLLED", ""), expand.Replace(form[0]))
	return "(long)(" + expand.Replace(form[1]) + ")"
}

// loop walks over an object that ends at the last element, and uses fixed places in another.
func (w *writer) loop() {
	step, stride, rows := pick(w, 1, 1, 1, 2, 3), pick(w, 0, 0, 0, 8, 24, 64), pick(w, 1, 1, 1, 3)
	members, from, to := w.members(1+w.IntN(3), pick(w, 0, 8), pick(w, 0, 16))
	if stride == 0 {
		e := w.element()
		members, from, to, stride = []member{{e, 0}}, 0, e.size, e.size
	}
	fixed, first, end := w.members(2, 8, 24)
	w.line("long last = n ? (n - 1) / %d * %[1]d : 0, rows = 1 + (x & 7) %% %d;", step, rows)
	w.line("char *p = object(%d, ((rows - 1) * n + last) * %d + %d), *q = object(%d, %d);", from, stride, to, first, end)
	w.line("ROLLED for (long row = 0; row < rows; row++) {")
	position := w.header("i", step)
	// A loop that tests its count between accesses ends part of the way through an iteration.
	if w.oneIn(5) {
		w.access(fixed[0].element, fmt.Sprintf("q + %d", fixed[0].offset))
		w.line("if (%s == x) %s;", position, pick(w, "break", "return s", "continue"))
	}
	access := func() {
		if m := pick(w, fixed...); w.oneIn(4) {
			w.access(m.element, fmt.Sprintf("q + %d", m.offset))
		} else {
			m = pick(w, members...)
			w.access(m.element, fmt.Sprintf("p + (row * n + %s) * %d + %d", position, stride, m.offset))
		}
	}
	switch access(); w.IntN(8) {
	case 0:
		w.statements(2, 1, access)
	case 1:
		w.line("if (%s == x) {", position)
		w.event()
		w.line("}")
	case 2:
		w.line("if (s %% 8 == 1) %s;", pick(w, "break", "return s"))
		access()
	case 3:
		w.branch(access)
	case 4, 5:
		access()
	}
	if w.line("}"); rows > 1 && w.oneIn(3) {
		w.event()
	}
	w.line("}")
}

// table looks up, in a loop, at an index of known range.
func (w *writer) table() {
	e, mask, low := w.element(), pick(w, 1, 3, 7, 15, 63), w.IntN(3)
	w.line("char *p = object(%d, %d);", -low*e.size, (mask+1-low)*e.size)
	position := w.header("i", 1)
	w.access(e, fmt.Sprintf("p + (((%s * 5 + x) & %d) - %d) * %d", position, mask, low, e.size))
	w.line("}")
}

// wrapping indexes four gigabytes with 32 bits, near where they wrap.
func (w *writer) wrapping() {
	kind := pick(w, [3]string{"unsigned", "0", "0u"}, [3]string{"int", "(1L << 31)", "0x80000000u"})
	w.line("char *p = ring() + %s; unsigned start = %s - (unsigned)x;", kind[1], kind[2])
	at := "start"
	offsets := w.Perm(9)[:5]
	if w.oneIn(2) {
		w.line("{")
	} else {
		at, offsets = "i", offsets[:1+w.IntN(3)]
		w.line("ROLLED for (unsigned i = start%s) {", pick(w, "; i != start + (unsigned)(n & 31); i++", "; i != start - (unsigned)(n & 31); i--",
			", k = n & 31; k; k--, i += 2", "; i - start <= (n & 31); i += 3"))
	}
	for _, offset := range offsets {
		w.access(element{"u8", 1, 1}, fmt.Sprintf("p + (%s)(%s + %d)", kind[0], at, offset-3))
	}
	w.line("}")
}
