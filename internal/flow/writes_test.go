package flow

import (
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
)

// className drops the file from a private global's name.
func (s subject) className(c Class) string {
	name, _, _ := strings.Cut(s.ClassName(c), " in ")
	return strings.TrimPrefix(strings.TrimPrefix(name, "member "), "global ")
}

// names lists a set, with one word for all generic classes and one for all that unknown code reaches.
func (s subject) names(w *Writes) string {
	var words []string
	var folded *Writes
	if w.Covers(s.classes.outside) {
		words, folded = []string{"OUTSIDE"}, s.classes.outside
	} else if w.Covers(s.classes.generic) {
		words, folded = []string{"GENERIC"}, s.classes.generic
	}
	for c := range w.All() {
		if !folded.Has(c) {
			words = append(words, s.className(c))
		}
	}
	return sortedWords(words)
}

func TestClasses(t *testing.T) {
	s := analyseC(t, `
		typedef struct { int own, taken; char name[8], passed[8]; unsigned bit : 1; } record;
		union either { int i; float f; };
		record shared, alone;
		int counter, exposed, table[4];
		void use(void *);
		void takes(record *r) { use(&r->taken); use(r->passed); use(&exposed); }
		struct first { long head, rest; } whole;
		void takesGlobals(void) { use(&whole); use(&shared.taken); }
		void plain(int *p) { *p = 0; }
		void pointer(int **p) { *p = 0; }
		void own(record *r) { r->own = 0; }
		void taken(record *r) { r->taken = 0; }
		void element(record *r, int i) { r->name[i] = 0; }
		void passedElement(record *r, int i) { r->passed[i] = 0; }
		void bit(record *r) { r->bit = 0; }
		void inUnion(union either *u) { u->f = 0; }
		void global(void) { counter = 0; }
		void exposedGlobal(void) { exposed = 0; }
		void inTable(int i) { table[i] = 0; }
		void inAlone(void) { alone.own = 0; }
		void inShared(void) { shared.own = 0; }
		void sharedElement(int i) { shared.name[i] = 0; }
		void sharedBit(void) { shared.bit = 0; }
		void rest(void) { whole.rest = 0; }`)
	s.expect(func(proc *ir.Proc) string { return s.className(s.ClassOf(proc, s.last(proc, ir.Store))) }, map[string]string{
		"plain": "4-byte", "pointer": "pointer", "own": "record+0", "taken": "4-byte", "element": "record+8",
		"passedElement": "1-byte", "bit": "1-byte", "inUnion": "4-byte", "global": "counter", "exposedGlobal": "4-byte",
		"inTable": "table", "inAlone": "alone", "inShared": "record+0", "sharedElement": "record+8", "sharedBit": "1-byte",
		"rest": "first+8",
	})
}

const writers = `
	struct in { int x, y; };
	struct out { long a; struct in in; struct in *link; char text[8]; };
	static int hidden, byCallback, byOther;
	void unknown(void), fill(void *), each(void (*)(void));
	struct in make(void) { return (struct in){ 1, 2 }; }
	long reads(struct out *o) { return o->a + o->in.x + o->in.y + !o->link + hidden; }
	void sets(struct out *o) { o->a = hidden = 1; }
	void calls(struct out *o) { sets(o); o->in.x = 0; }
	void local(void) { struct out o; o.a = 1; memset(&o, 0, sizeof o); }
	void clears(struct out *o) { memset(o, 0, sizeof *o); }
	void clearsPart(struct out *o) { memset(o, 0, 12); }
	void assigns(struct out *o, struct in *from) { o->in = *from; }
	void fillsLinked(struct out *o) { fill(o->link); }
	void fillsElement(struct in *list, int i) { fill(list + i); }
	void fillsText(struct out *o) { strcpy(o->text, ""); }
	void fillsCast(void *o) { fill(&((struct out *)o)->in); }
	void callback(void) { byCallback = 1; }
	void other(void) { byOther = 1; }
	void (*saved)(void) = other;
	void callsUnknown(void) { unknown(); }
	void givesCallback(void) { each(callback); }
	void callsAnything(void (*f)(void)) { f(); }
	void loop(struct out *o, int n) { struct out mine; o->link = 0; while (n--) { mine.in.y = 0; sets(o); } }
	void loopOfStructs(int n) { while (n--) { struct in i = make(); } }
	void quietLoop(int n) { while (n--) {} }`

func TestWrites(t *testing.T) {
	s := analyseC(t, writers)
	s.expect(func(proc *ir.Proc) string { return s.names(s.Effects[proc.ID].Writes) }, map[string]string{
		"reads": "", "sets": "hidden out+0", "calls": "hidden in+0 out+0", "local": "", "fill": "GENERIC",
		"clears": "GENERIC in+0 in+4 out+0 out+16", "clearsPart": "GENERIC in+0 out+0", "assigns": "GENERIC in+0 in+4",
		"fillsLinked": "GENERIC in+0 in+4", "fillsElement": "GENERIC in+0 in+4", "fillsText": "GENERIC", "fillsCast": "GENERIC in+0 in+4",
		"callsUnknown": "OUTSIDE", "givesCallback": "OUTSIDE byCallback", "callsAnything": "OUTSIDE byCallback byOther",
	})
	s.expect(func(proc *ir.Proc) string { return s.names(s.LoopWrites(proc, s.Bodies[proc.ID].Loops[0])) }, map[string]string{
		"loop": "hidden in+4 out+0", "loopOfStructs": "8-byte in+0 in+4", "quietLoop": "",
	})
	s.expect(func(proc *ir.Proc) string { return s.names(s.CallEffects(proc, s.last(proc, ir.Call)).Writes) }, map[string]string{
		"calls": "hidden out+0", "local": "GENERIC in+0 in+4 out+0 out+16",
		"givesCallback": "OUTSIDE byCallback", "callsAnything": "OUTSIDE byCallback byOther",
	})
	if got := s.names(s.Everything()); got != "OUTSIDE byCallback byOther constant hidden" {
		t.Errorf("everything is %s", got)
	}
}

func TestCallEffectsJoinTargets(t *testing.T) {
	s := analyseC(t, `
		static void dies(int *p, int *q) { *p = 0; exit(1); }
		static void frees(int *p, int *q) { free(q); }
		void f(int *p, int n) { (n ? dies : frees)(p, p); }`)
	e := s.CallEffects(s.proc("f"), s.last(s.proc("f"), ir.Call))
	if e.WritesArg != 1 || e.KeepsArg != 2 || e.NoReturn || e.Unknown || s.names(e.Writes) != "4-byte" {
		t.Errorf("got %+v", e)
	}
}

func TestWritesAsSet(t *testing.T) {
	of := func(classes ...Class) *Writes {
		set := NewSet(200)
		for _, c := range classes {
			set.Add(c)
		}
		return WritesOf(set)
	}
	empty, small, large, other := of(), of(1), of(1, 130), of(70)
	if empty != nil || empty.Has(AnyClass) || !small.Has(AnyClass) || small.Has(130) || small.Has(9999) || !large.Has(130) {
		t.Error("Has is wrong")
	}
	if !small.Covers(empty) || !empty.Covers(empty) || empty.Covers(small) || small.Covers(large) || large.Covers(other) {
		t.Error("Covers is wrong")
	}
	if small.Union(large) != large || large.Union(small) != large || empty.Union(small) != small || small.Union(empty) != small {
		t.Error("Union does not reuse the larger set")
	}
	if got := slices.Collect(large.Union(other).All()); !slices.Equal(got, []Class{1, 70, 130}) || large.Has(70) {
		t.Errorf("the union is %v", got)
	}
}

func TestPlainName(t *testing.T) {
	for name, want := range map[string]string{
		"node": "node", "std::vector": "vector", "map<a::b, c<d> >": "map", "std::list<a::b>::_Impl": "_Impl",
	} {
		if got := plainName(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
