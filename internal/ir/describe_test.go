package ir_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/ir/irtest"
)

const declarations = `
#include <stddef.h>
#include <string.h>
struct item { int id; char *name; };
struct buffer { char *data; size_t len; char tag[8]; struct buffer *next; };
struct set { struct item items[4]; struct item first; };
typedef struct { union { long n; char *text; struct item item; } u; struct { int x, y; }; } value;
struct packet { int len; char payload[]; };
struct flags { unsigned a : 1, b : 3; int after; };
struct ops { char *(*get)(int); };
int table[16], grid[3][5];
struct set global;
extern struct item elsewhere;
_Thread_local int perThread;
char *make(int, ...);
void use(int, ...);
#define PARAMS char *p, int *ints, void *raw, struct buffer *buf, value *v, struct packet *packet, \
	struct ops *ops, struct set byValue, struct flags *flags, int n, int i
#define LOCALS int local; char name[10]; struct set s; char vla[n]; char **pp;
`

// A row is source text and what it is described as, if that differs. "?" means no name.
type row struct{ source, want string }

// eachRow compiles a function for each row, whose body is the source put into a pattern.
func eachRow(t *testing.T, rows []row, pattern string, describe func(*ir.Proc) string) {
	t.Helper()
	text := declarations
	for i, r := range rows {
		text += fmt.Sprintf("void f%d(PARAMS) { LOCALS "+pattern+"; }\n", i, r.source)
	}
	program := irtest.C(t, text, "struct item { int id; char *name; } elsewhere;")
	for i, r := range rows {
		got := describe(irtest.Proc(t, program, fmt.Sprint("f", i)))
		if want := cmp.Or(r.want, r.source); cmp.Or(got, "?") != want {
			t.Errorf("%s is described as %q, want %q", r.source, got, want)
		}
	}
}

// used describes each value that is passed to use.
func used(p *ir.Proc) string {
	var texts []string
	for _, in := range p.Instrs {
		if in.Op == ir.Call && in.Args[0].Kind == ir.FunctionAddress && p.Unit.Procs[in.Args[0].Index].SourceName == "use" {
			texts = append(texts, p.Describe(in.Args[2]))
		}
	}
	return strings.Join(texts, "; ")
}

func same(sources ...string) (rows []row) {
	for _, source := range sources {
		rows = append(rows, row{source: source})
	}
	return rows
}

func TestDescribe(t *testing.T) {
	rows := same(
		"p", "*p", "p[1]", "p[n]", "p[-1]", "p + 1", "p - 1", "p + n", "p - n", "ints + 2", "ints[n + 1]", "**pp", "(*pp)[i]",
		"&local", "name", "name[3]", "name[12]", "&name[3]", "vla", "vla[i]",
		"buf->data", "buf->next->next->len", "buf->data[buf->len]", "buf->data + buf->len", "buf->tag", "buf->tag[8]", "&buf->len",
		"&buf->data", "buf[2].len", "buf[i].data", "s.items[i].name", "s.items[0].id", "s.first.id", "&s.first", "&s", "&s.items[i]",
		"table", "table[n]", "table[0]", "table[15]", "grid[i][n]", "grid[1][2]", "grid[i]", "global.items[2].name", "global.first.id",
		"elsewhere.name", "perThread", "byValue.first.name", "&byValue",
		"v->u.text", "v->u.n", "v->u.item.name", "v->y", "packet->payload[n]", "packet->payload[9]", "packet->payload", "flags->after",
		"strlen(p)", "make(1, n)", "ops->get(3)", "make", "*make(1)",
		`"hello\n"`, `L"wide"`, `""`, "42", "-7", "NULL", "2.5",
		"n > 8", "p == NULL", "(n + 1) * 2", "n - (i - 1)", "-n", "~n", "n << 2 | i", "n ? 1 : 2",
	)
	for i := range rows {
		if rows[i].source == "n ? 1 : 2" {
			rows[i].want = "n != 0 ? 1 : 2"
		}
	}
	eachRow(t, append(rows,
		row{"(char)n", "n"},
		row{"name + n", "&name[n]"},
		row{"(char *)raw + 3", "raw + 3"},
		row{"((int *)raw)[2]", "raw[2]"},
		row{"((int *)raw)[i]", "raw[i]"},
		row{"((struct buffer *)raw)->len", "raw->len"},
		row{"((struct buffer *)raw)->data", "raw->data"},
		row{"((struct buffer *)p)->len", "p->len"},
		row{"__builtin_expect(n, 0)", "n"},
		row{`"a literal that goes on and on"`, `"a literal that go..."`},
		row{"make(1, buf->next->next->data, buf->next->len)", "make(...)"},
		row{"n ? p : make(1)", "?"},
		row{"(int[]){1, 2}", "?"},
		row{"buf" + strings.Repeat("->next", 40), "?"},
	), "use(0, %s)", used)
}

func TestDescribeTarget(t *testing.T) {
	rows := same("p", "*p", "p[n]", "ints[3]", "buf->data", "*buf->data", "name[0]", "name[10]", "table[0]", "table[i]",
		"global.items[0].id", "s.items[i].name", "v->u.text", "v->u.n", "packet->payload[i]")
	eachRow(t, append(rows, row{"*(long *)raw", "*raw"}), "%s = 0", func(p *ir.Proc) (target string) {
		for _, in := range p.Instrs {
			if in.Op == ir.Store {
				target = p.DescribeTarget(in.Args[0])
			}
		}
		return target
	})
}

func TestDescribeCXX(t *testing.T) {
	program := irtest.CXX(t, `
		void use(int, ...);
		namespace n {
		struct Base { int id; };
		template <class T> struct Box : Base { T *held; void show(Box &other, int &count); };
		template <class T> void Box<T>::show(Box &other, int &count) {
			use(0, held); use(0, id); use(0, other.held[1]); use(0, count);
		}
		template struct Box<char>;
		}`)
	const want = "this->held; this->id; other.held[1]; count"
	if got := used(irtest.Proc(t, program, "n::Box::show")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFieldAt(t *testing.T) {
	unit := irtest.C(t, declarations+"value val; struct packet packet; int scalar;").Units[0]
	types := map[string]ir.TypeID{}
	for _, g := range unit.Globals {
		types[g.Name] = g.Type
	}
	for _, test := range []struct {
		global string
		offset int64
		path   string
		size   int64
	}{
		{"scalar", 0, "", 4}, {"scalar", 4, "", 0},
		{"table", 13, "[3]", 4}, {"table", 64, "", 0}, {"table", -4, "", 0},
		{"grid", 28, "[1][2]", 4},
		{"global", 24, ".items[1].name", 8}, {"global", 64, ".first.id", 4}, {"global", 68, "", 0},
		{"val", 0, ".u.n", 8}, {"val", 8, ".u.item.name", 8}, {"val", 20, ".y", 4},
		{"packet", 9, ".payload[5]", 1},
	} {
		path, typ := unit.FieldAt(types[test.global], test.offset)
		if size := unit.Types[typ].Size; path != test.path || size != test.size {
			t.Errorf("%s+%d is %q of size %d, want %q of size %d", test.global, test.offset, path, size, test.path, test.size)
		}
	}
}

func TestPlace(t *testing.T) {
	p := irtest.Proc(t, irtest.C(t, "\nvoid f(void) {\n  return;\n}"), "f")
	if path, line, column := p.Place(p.Instrs[0].Pos); path != p.Unit.Source || line != 3 || column != 3 {
		t.Errorf("the return is at %s:%d:%d", path, line, column)
	}
	if path, line, _ := p.Place(ir.Pos{}); path != "" || line != 0 {
		t.Errorf("no place is %s:%d", path, line)
	}
}
