package flow

import (
	"testing"

	"github.com/memward/memward/internal/ir"
)

// lastTargets describes a function's last call, ending in "?" if it is not exact.
func (s subject) lastTargets(proc *ir.Proc) string {
	targets, exact := s.Targets(proc, s.last(proc, ir.Call, ir.Invoke))
	if !exact {
		return procNames(targets) + "?"
	}
	return procNames(targets)
}

func TestTargetsInCompleteProgram(t *testing.T) {
	s := analyseC(t, `
		typedef void (*action)(int);
		void a(int n) {} void b(int n) {} void c(int n) {} void d(int n) {} void other(long n) {}
		typedef struct { action open, close; } ops;
		struct slot { action run; };
		struct command { const char *name; action run; } commands[] = { {"a", a}, {"c", c} };
		static action table[] = { a, b }, hook;
		ops defaults = { a, b };
		void (*odd)(long) = other;
		action lookup(void);
		void variable(int n) { action f = n ? a : b; f(n); }
		void member(ops *o) { o->close(0); }
		void copied(void) { ops mine = defaults; mine.open(0); }
		void indexed(int i) { table[i](0); }
		void inTable(int i) { commands[i].run(0); }
		void global(void) { hook(0); }
		void parameter(action f) { f(0); }
		action pick(void) { return d; }
		void result(void) { pick()(0); }
		void localTable(int i) { action local[] = { c, d }; local[i](0); }
		void chained(void (*apply)(action)) { apply(b); }
		void applied(action f) { f(0); }
		void behindPointer(action *f) { (*f)(0); }
		void fromOutside(int n) { action f = n ? a : lookup(); f(0); }
		void set(action *where) { *where = b; }
		void memberTaken(struct slot *s) { s->run = a; set(&s->run); s->run(0); }
		ops *registry(void);
		void registered(void) { registry()->open(0); }
		void neverStored(struct { char pad[40]; action run; } *s) { s->run(0); }
		void hashed(action f, int n) { f(n); }
		int main(void) { hashed(a, (intptr_t)hashed); hook = c; defaults.close = d; member(&defaults); parameter(c); chained(applied); }`)
	s.expect(s.lastTargets, map[string]string{
		"variable": "a b", "member": "b d", "copied": "a", "indexed": "a b", "inTable": "a c", "global": "c",
		"parameter": "c", "result": "d", "localTable": "c d?", "applied": "b?", "behindPointer": "a b c d?",
		"fromOutside": "a?", "memberTaken": "a?", "registered": "a", "hashed": "a", "neverStored": "a b c d?", "main": "chained",
	})
	if got := procNames(s.Callers[s.proc("other").ID]); got != "" || !s.AddressTaken[s.proc("other").ID] || s.AddressTaken[s.proc("pick").ID] {
		t.Errorf("other is called by %q, or AddressTaken is wrong", got)
	}
	if got := procNames(s.Callees[s.proc("result").ID]); got != "d pick" {
		t.Errorf("result calls %s", got)
	}
}

func TestTargetsInLibrary(t *testing.T) {
	s := analyseC(t, `
		struct fixed { void *(*acquire)(size_t); void (*release)(void *); };
		struct hooks { void *(*acquire)(size_t); };
		struct options { void *(*acquire)(size_t); };
		static struct fixed fixed = { malloc, free };
		static struct hooks hooks = { malloc };
		static void *viaFixed(struct fixed *h) { return h->acquire(1); }
		static void *viaHooks(struct hooks *h) { return h->acquire(1); }
		void configure(struct options *o) { hooks.acquire = o->acquire; }
		void *api(void) { viaFixed(&fixed); return viaHooks(&hooks); }
		void *callers(struct fixed *h) { return h->acquire(1); }
		void *(*exported)(size_t) = malloc;
		void *viaExported(void) { return exported(1); }`)
	s.expect(s.lastTargets, map[string]string{"viaFixed": "malloc", "viaHooks": "malloc?", "callers": "malloc?", "viaExported": "malloc?"})
}

func TestVirtualTargets(t *testing.T) {
	s := analyseCXX(t, `
		struct Shape { virtual int area() = 0; virtual int sides() { return 0; } };
		struct Named { virtual long id(long) { return 0; } };
		struct Square : Shape { int area() override { return 1; } int sides() override { return 4; } };
		struct Disc : Shape, Named { int area() override { return 3; } };
		int area(Shape *s) { return s->area(); }
		int sides(Shape &s) { return s.sides(); }
		long id(Named *n) { return n->id(1); }
		int main() { Square s; Disc d; }`)
	s.expect(s.lastTargets, map[string]string{
		"area": "Disc::area Square::area?", "sides": "Shape::sides Square::sides?", "id": "Named::id?",
	})
}

func TestLevels(t *testing.T) {
	s := analyseC(t, `
		void keep(void (*)(void)), top(void), odd(int);
		void leaf(void) {}
		void callback(void) { leaf(); }
		void mentions(void) { keep(callback); }
		static void (*hook)(void) = mentions;
		void indirect(void) { hook(); }
		void registersTop(void) { keep(top); }
		void even(int n) { odd(n); leaf(); }
		void odd(int n) { even(n); }
		void self(void) { self(); }
		void top(void) { indirect(); registersTop(); odd(1); }`)
	levels := s.Levels()
	for _, pair := range [][2]string{
		{"leaf", "callback"}, {"callback", "mentions"}, {"mentions", "indirect"}, {"indirect", "top"},
		{"registersTop", "top"}, {"even", "odd"}, {"odd", "top"}, {"leaf", "even"},
	} {
		if levels[s.proc(pair[0]).ID] >= levels[s.proc(pair[1]).ID] {
			t.Errorf("%s is not below %s", pair[0], pair[1])
		}
	}
	var recursive []*ir.Proc
	for _, proc := range s.source.Procs {
		if s.Recursive[proc.ID] {
			recursive = append(recursive, proc)
		}
	}
	if got := procNames(recursive); got != "even odd self" {
		t.Errorf("recursive: %s", got)
	}
}
