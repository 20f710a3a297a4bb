package flow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
)

// masks lists the set bits of the first three arguments, such as "write0 keep1".
func (s subject) masks(proc *ir.Proc) string {
	e := s.Effects[proc.ID]
	var words []string
	for name, mask := range map[string]uint64{"write": e.WritesArg, "keep": e.KeepsArg, "inner": e.KeepsInner, "return": e.ReturnsArg} {
		for i := range 3 {
			if mask&ArgumentBit(i) != 0 {
				words = append(words, fmt.Sprint(name, i))
			}
		}
	}
	return sortedWords(words)
}

func TestArgumentEffects(t *testing.T) {
	s := analyseC(t, `
		struct node { struct node *next; char *name; int count; } *saved;
		void unknown(void *), scan(const char *, ...);
		int reads(struct node *n) { return n->next->count + strlen(n->name); }
		void writes(struct node *n) { n->count = 0; }
		void writesDeep(struct node *n) { for (; n; n = n->next) strcpy(n->name, ""); }
		void keeps(struct node *n) { saved = n; }
		void links(struct node *list, struct node *n) { list->next = n; }
		void frees(struct node *n) { free(n); }
		void freesInner(struct node *n) { free(n->name); }
		void freesTagged(uintptr_t n) { free((void *)(n & ~1ul)); }
		void escapes(struct node *n) { unknown(n); }
		int *interior(struct node *n) { return &n->count; }
		char *getter(struct node *n) { return n->name; }
		int readsResults(struct node *n) { return *interior(n) + *getter(n); }
		void writesResult(struct node *n, struct node *m) { *interior(n) = *interior(m); }
		void freesResult(struct node *n) { free(getter(n)); }
		char *finds(char *text) { return strchr(text, 'x'); }
		long distance(char *from, char *to) { return to - from; }
		void copies(struct node *to, struct node *from) { *to = *from; }
		void viaLocal(char *text) { struct node n; n.name = text; writesDeep(&n); }
		void byValue(struct node n) { n.count = 1; }
		void byValueDeep(struct node n) { *n.name = 0; }
		void passesByValue(struct node *n) { byValue(*n); }
		void ping(struct node *, struct node *);
		void pong(struct node *a, struct node *b) { if (a) ping(b, a); }
		void ping(struct node *a, struct node *b) { a->count = 0; pong(a, b); }
		void logs(const char *format, ...) { va_list v; va_start(v, format); vprintf(format, v); va_end(v); }
		void stores(int n, ...) { va_list v; va_start(v, n); *va_arg(v, int *) = n; va_end(v); }
		void callsLogs(char *text) { logs("%s", text); }
		void scans(char *format, int *n) { scan(format, n); }
		char *strcpy(char *to, const char *from) { saved = (void *)from; return to; }`)
	s.expect(s.masks, map[string]string{
		"reads": "", "writes": "write0", "writesDeep": "write0", "keeps": "keep0", "links": "keep1 write0",
		"frees": "keep0", "freesInner": "inner0", "freesTagged": "keep0", "escapes": "inner0 keep0 write0",
		"interior": "return0", "getter": "inner0", "readsResults": "", "writesResult": "write0", "freesResult": "inner0",
		"finds": "return0", "distance": "", "copies": "inner1 write0", "viaLocal": "keep0 write0",
		"byValue": "", "byValueDeep": "write0", "passesByValue": "", "pong": "write0 write1",
		"logs": "", "stores": "inner1 inner2 keep1 keep2 write1 write2", "callsLogs": "",
		"scan": "write1 write2", "scans": "write1", "strcpy": "return0 write0",
	})
}

func TestReadOnly(t *testing.T) {
	s := analyseC(t, `
		struct hooks { void *(*acquire)(size_t); int uses; };
		static struct hooks passed = { malloc }, counted = { malloc };
		const int constant = 1;
		int exported = 1, stored, storedElsewhere, compared, returned, inInitialiser, kept, givenAway, viaVariable, indexed[4];
		int *const holder = &inInitialiser, *keeper;
		volatile int shaky;
		extern int declared;
		void unknown(const int *);
		static void *acquire(struct hooks *h) { return h->acquire(1); }
		static void count(struct hooks *h) { h->uses++; }
		int *address(void) { return &returned; }
		int f(int *p, int i) {
			acquire(&passed); acquire(&counted); count(&counted); unknown(&givenAway); unknown(&constant);
			int *q = &viaVariable;
			*q = stored = 1;
			keeper = &kept;
			return exported + shaky + declared + indexed[i] + (p == &compared);
		}`, `extern int storedElsewhere; void g(void) { storedElsewhere = 1; }`)
	var names []string
	for id, static := range s.source.Statics {
		if s.ReadOnly[id] {
			names = append(names, static.Name)
		}
	}
	if got, want := sortedWords(names), "compared constant exported holder indexed passed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func (s subject) flags(proc *ir.Proc) string {
	e := s.Effects[proc.ID]
	var words []string
	for name, set := range map[string]bool{"noreturn": e.NoReturn, "throws": e.MayThrow, "unknown": e.Unknown} {
		if set {
			words = append(words, name)
		}
	}
	return sortedWords(words)
}

func TestNoReturnAndUnknown(t *testing.T) {
	s := analyseC(t, `
		void quit(void), die(void), unknown(void), ping(int);
		void wraps(int n) { if (n) die(); else quit(); }
		void sometimes(int n) { if (n) die(); }
		void spins(void) { for (;;) {} }
		void pong(int n) { if (n) ping(n); else die(); }
		void ping(int n) { pong(n); }
		int counts(int n) { return n ? counts(n - 1) : 0; }
		void afterCall(void) { counts(1); counts(2); }
		static void (*handler)(void) = die;
		void viaPointer(void) { handler(); }
		void viaArgument(void (*f)(void)) { f(); }
		void callsUnknown(void) { unknown(); }
		void reachesUnknown(void) { callsUnknown(); }
		void barrier(void) { __asm__ volatile(""); }
		void assembly(int *p) { __asm__ volatile("" : : "r"(p)); }`,
		`void exit(int); void die(void) { exit(1); }`)
	s.expect(s.flags, map[string]string{
		"die": "noreturn", "wraps": "noreturn", "sometimes": "", "spins": "noreturn", "ping": "noreturn", "pong": "noreturn",
		"counts": "", "afterCall": "", "viaPointer": "noreturn", "viaArgument": "unknown",
		"reachesUnknown": "unknown", "barrier": "", "assembly": "unknown",
	})
}

func TestMayThrow(t *testing.T) {
	s := analyseCXX(t, `
		namespace std { [[noreturn]] void __throw_length_error(const char *); }
		struct Guard { ~Guard() {} };
		void raises() { throw 1; }
		void sometimes(int n) { if (n) raises(); }
		void cleans(int n) { Guard g; sometimes(n); }
		void catches() { try { raises(); } catch (...) {} }
		void standard(int n) { if (n) std::__throw_length_error(""); }
		void promises(int n) noexcept { sometimes(n); }
		void quiet() {}`)
	s.expect(func(proc *ir.Proc) string { return strings.TrimSpace(strings.TrimSuffix(s.flags(proc), "unknown")) }, map[string]string{
		"raises": "noreturn throws", "sometimes": "throws", "cleans": "throws", "catches": "",
		"standard": "throws", "promises": "", "quiet": "",
	})
}
