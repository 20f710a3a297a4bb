package flow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
)

func TestPromotion(t *testing.T) {
	s := analyseC(t, `
		struct pair { int a, b; };
		struct pair make(void);
		void use(void *);
		long double f(int n, struct pair byValue) {
			int plain = n, taken, punned = 1, array[1];
			volatile int shaky = 0;
			char *pointer = 0;
			long double wide = 1;
			struct pair small = make();
			char vla[n];
			use(&taken);
			return plain + *(char *)&punned + shaky + !pointer + wide;
		}
		jmp_buf back;
		int jumps(void) { return setjmp(back); }`)
	s.expect(func(proc *ir.Proc) string {
		var names []string
		for id, promoted := range s.Bodies[proc.ID].Promoted {
			if name := variableName(proc, int32(id)); promoted && !strings.HasPrefix(name, "_") {
				names = append(names, name)
			}
		}
		return sortedWords(names)
	}, map[string]string{"f": "n plain pointer wide"})
	if s.body("f").ReturnsTwice || !s.body("jumps").ReturnsTwice {
		t.Error("only jumps returns twice")
	}
}

func TestLoops(t *testing.T) {
	s := analyseC(t, `
		int more(void);
		void nested(int *a, int n) { for (int i = 0; i < n; i++) for (int j = n; j > 0; j -= 2) a[j] = i; }
		void narrow(void) { for (unsigned char c = 0; c < 9; c += 255) {} for (short s = 0; s < 9; s++) {} }
		void walk(long *p) { while (*p) p++; }
		void sometimes(int i) { while (i < 9) if (more()) i++; }
		void twice(int i) { while (i < 9) { i++; if (more()) i++; } }
		void bothArms(int i) { while (i < 9) { if (more()) { i++; continue; } i++; } }
		void unequalArms(int i) { while (i < 9) { if (more()) i++; else i += 2; } }
		void truncated(int i) { while (i < 9) i = (char)(i + 1); }
		void fromOther(int i, int j) { while (i < 9) i = j + 1; }
		void breaksScope(int i) { while (i < 9) { int c = more(); if (c) break; i++; } }
		void continuesScope(int i) { while (i < 9) { int c = more(); if (c) continue; i++; } }
		void aborts(int i) { while (i < 9) { if (more()) abort(); if (more()) return; --i; } }
		void irreducible(int i) { if (more()) goto inside; while (i < 9) { more(); inside: i++; } }`)
	s.expect(func(proc *ir.Proc) string {
		var loops []string
		for _, l := range s.Bodies[proc.ID].Loops {
			text := fmt.Sprintf("depth %d, exits %d, stores %d:", l.Depth, l.Exits, len(l.Stores))
			for _, variable := range l.Assigned {
				if name := variableName(proc, variable); name != "_" {
					text += " " + name
				}
				for _, induction := range l.Inductions {
					if induction.Variable == variable {
						text += fmt.Sprintf("%+d", induction.Step)
					}
				}
			}
			loops = append(loops, text)
		}
		return strings.Join(loops, "; ")
	}, map[string]string{
		"nested":         "depth 1, exits 1, stores 1: i+1 j; depth 2, exits 1, stores 1: j-2",
		"narrow":         "depth 1, exits 1, stores 0: c-1; depth 1, exits 1, stores 0: s+1",
		"walk":           "depth 1, exits 1, stores 0: p+8",
		"sometimes":      "depth 1, exits 1, stores 1: i",
		"twice":          "depth 1, exits 1, stores 1: i",
		"bothArms":       "depth 1, exits 1, stores 1: i+1",
		"unequalArms":    "depth 1, exits 1, stores 1: i",
		"truncated":      "depth 1, exits 1, stores 0: i",
		"fromOther":      "depth 1, exits 1, stores 0: i",
		"breaksScope":    "depth 1, exits 2, stores 1: i+1 c",
		"continuesScope": "depth 1, exits 1, stores 1: i c",
		"aborts":         "depth 1, exits 2, stores 2: i-1",
		"irreducible":    "depth 1, exits 1, stores 1: i+1",
	})
	outer, inner := s.body("nested").Loops[0], s.body("nested").Loops[1]
	if !outer.Contains(inner) || !outer.Contains(outer) || inner.Contains(outer) || outer.Contains(nil) || outer.Size <= inner.Size {
		t.Error("the inner loop is not inside the outer")
	}
}

func TestConsumed(t *testing.T) {
	s := analyseC(t, `
		struct bits { int a : 3, b : 4; };
		struct small { int a; char b; };
		struct large { long a; int b; };
		void take(int), takeSmall(struct small), takeLarge(struct large);
		void copies(int *to, int *from) { *to = *from; }
		void widens(long *to, int *from) { *to = *from; }
		void adds(int *to, int *from) { *to = *from + 1; }
		void masks(int *p) { *p &= 1; }
		void branches(int *p) { if (*p) take(0); }
		void follows(int **p) { **p = 0; }
		void passes(int *p) { take(*p); }
		void names(int *p) { int x = *p; }
		int returns(int *p) { return *p; }
		int returnsEarly(int *p, int n) { if (n) return *p; return 0; }
		int returnsMember(void) { struct small s; return s.a; }
		int chooses(int *p, int n) { return n ? *p : 0; }
		void setsBits(struct bits *p) { p->a = 1; p->b = 0; }
		int getsBits(struct bits *p) { return p->b; }
		void passesStructs(struct small *s, struct large *l) { takeSmall(*s); takeLarge(*l); }
		struct small returnsSmall(void) { struct small s; s.a = 1; return s; }
		struct large returnsLarge(void) { struct large l; l.a = 1; return l; }
		void quiets(void) { int x = x; (void)x; }
		void copiesVariable(int *p) { int x; *p = x; }
		int fallsOff(int n) { if (n) return 1; }`)
	s.expect(func(proc *ir.Proc) string {
		var consumed []string
		body := s.Bodies[proc.ID]
		for id, in := range proc.Instrs {
			if body.Consumed[id] && body.isPromoted(in.Args[0]) {
				consumed = append(consumed, variableName(proc, in.Args[0].Index))
			} else if body.Consumed[id] {
				consumed = append(consumed, "*")
			}
		}
		return sortedWords(consumed)
	}, map[string]string{
		"copies": "from to", "widens": "from to", "adds": "* from to", "masks": "* p", "branches": "* p",
		"follows": "* p", "passes": "* p", "names": "* p", "returns": "* p", "returnsEarly": "* n p",
		"returnsMember": "*", "chooses": "* n p", "setsBits": "p p", "getsBits": "* p", "passesStructs": "l s",
		"returnsSmall": "", "returnsLarge": "", "quiets": "", "copiesVariable": "p x", "fallsOff": "n",
	})
}

func TestRoot(t *testing.T) {
	s := analyseC(t, `
		struct node { struct node *next; int values[4]; } head;
		struct node *find(void);
		void variable(struct node *p) { p->values[1] = 0; }
		void deep(struct node *p) { p->next->next->values[1] = 0; }
		void local(int i) { struct node n; n.values[i] = 0; }
		void global(void) { head.next->next = 0; }
		void result(void) { *(char *)(uintptr_t)find() = 0; }`)
	s.expect(func(proc *ir.Proc) string {
		root, loads := s.Bodies[proc.ID].Root(proc.Instrs[s.last(proc, ir.Store)].Args[0])
		if root.Kind == ir.GlobalAddress {
			return fmt.Sprint(proc.Unit.Statics[root.Index].Name, " ", loads)
		}
		return fmt.Sprint(variableName(proc, root.Index), " ", loads)
	}, map[string]string{"variable": "p 0", "deep": "p 2", "local": "n 0", "global": "head 1", "result": "_ 0"})
}

func TestBound(t *testing.T) {
	s := analyseC(t, `
		struct item { int id; char tag[2]; };
		struct record { char first[8]; int count; short middle[6]; char one[1]; struct item items[3]; char tail[4]; } g, table[3];
		union either { char bytes[4]; long whole; };
		void indexed(struct record *r, int i) { r->middle[i] = 0; }
		void constant(struct record *r) { r->first[9] = 0; }
		void viaVariable(struct record *r, int i) { char *p = r->first + 1; if (i) p[i] = 0; }
		void reassigned(struct record *r, char *q) { char *p = r->first; if (q) p = q; *p = 0; }
		void perhapsUnset(struct record *r, int i) { char *p; if (i) p = r->first; *p = 0; }
		void trailing(struct record *r, int i) { r->tail[i] = 0; }
		void single(struct record *r, int i) { r->one[i] = 0; }
		void inElement(struct record *r, int i) { r->items[i].tag[i] = 0; }
		void inUnion(union either *u, int i) { u->bytes[i] = 0; }
		void containerOf(struct record *r) { ((struct record *)((char *)r->middle - offsetof(struct record, middle)))->count = 0; }
		void castBack(struct record *r) { ((struct record *)r->first)->count = 0; }
		void copiesInto(struct record *r) { memcpy(r->first, "0123456789", 10); }
		void clearsRun(struct record *r) { memset(&r->middle, 0, 13); }
		void globalFirst(int i) { g.first[i] = 0; }
		void globalMiddle(int i) { g.middle[i] = 0; }
		void globalCopy(void) { memset(g.middle + 1, 0, 13); }
		void globalWhole(void) { memset(&g, 0, sizeof g); }
		void globalAsInts(int i) { ((int *)&g)[i] = 0; }
		void globalElement(void) { memset(&table[1], 0, sizeof g); }
		void globalTable(int i) { table[i].count = 0; }
		void globalInTable(int i) { table[1].middle[i] = 0; }`)
	s.expect(func(proc *ir.Proc) string {
		in := &proc.Instrs[s.last(proc, ir.Store, ir.Call)]
		address := in.Args[0]
		if in.Op == ir.Call {
			address = in.Args[1]
		}
		bound, ok := s.Bodies[proc.ID].Bound(address)
		switch {
		case !ok:
			return ""
		case bound.Start.Kind == ir.GlobalAddress:
			return fmt.Sprintf("global %d:%d", bound.Start.Int-bound.Before, bound.Size)
		}
		return fmt.Sprintf("%d:%d", proc.Instrs[bound.Start.Index].Size-bound.Before, bound.Size)
	}, map[string]string{
		"indexed": "12:12", "constant": "0:8", "viaVariable": "0:8", "inElement": "28:24", "copiesInto": "0:8",
		"reassigned": "", "perhapsUnset": "", "trailing": "", "single": "", "inUnion": "",
		"containerOf": "", "castBack": "", "clearsRun": "",
		"globalFirst": "global 0:8", "globalMiddle": "global 12:12", "globalCopy": "global 12:12", "globalInTable": "global 68:12",
		"globalWhole": "", "globalAsInts": "", "globalElement": "", "globalTable": "",
	})
}
