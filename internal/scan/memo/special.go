package memo

import (
	"reflect"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/trace"
)

// special returns the coder of a type that refers to the program, and so cannot be copied as it is.
func (s *schema) special(t reflect.Type) (coder, bool) {
	switch t {
	case reflect.TypeFor[*ir.Proc]():
		return shared(typed((*writer).proc, (*reader).proc)), true
	case reflect.TypeFor[*ir.Static]():
		return shared(typed((*writer).static, (*reader).static)), true
	case reflect.TypeFor[*flow.Writes]():
		return typed((*writer).set, (*reader).set), true
	case reflect.TypeFor[trace.Site]():
		return s.site(t), true
	case reflect.TypeFor[expr.Expr]():
		return s.expression(t), true
	case reflect.TypeFor[ir.Shape]():
		return coder{}, false
	}
	for _, foreign := range []reflect.Type{reflect.TypeFor[ir.Program](), reflect.TypeFor[flow.Program](), reflect.TypeFor[model.Model]()} {
		if t.PkgPath() == foreign.PkgPath() && t.Kind() == reflect.Struct || t == reflect.TypeFor[ir.TypeID]() {
			return s.refuse(t), true
		}
	}
	return coder{}, false
}

// fieldCoder knows a location class by its field's name, since its type is only an alias.
func (s *schema) fieldCoder(field reflect.StructField) *coder {
	if field.Name != "Class" || field.Type != reflect.TypeFor[flow.Class]() {
		return s.coder(field.Type)
	}
	return &coder{
		func(w *writer, v reflect.Value) {
			if v.IsZero() {
				w.uint(0)
			} else {
				w.uint(w.classes.of[v.Int()])
			}
		},
		func(r *reader, v reflect.Value) {
			if name := r.uint(); name != 0 {
				class, found := r.classes.ids[name]
				require(found)
				v.SetInt(int64(class))
			}
		},
	}
}

func typed[T any](write func(*writer, T), read func(*reader) T) coder {
	return coder{
		func(w *writer, v reflect.Value) { write(w, *pointerTo[T](v)) },
		func(r *reader, v reflect.Value) { *pointerTo[T](v) = read(r) },
	}
}

func pointerTo[T any](v reflect.Value) *T { return v.Addr().Interface().(*T) }

func (w *writer) proc(proc *ir.Proc) {
	w.uint(w.procs.of[proc.ID])
	w.meaning.digests(w.faces[proc.ID])
}

func (r *reader) proc() *ir.Proc { return r.Program.Procs[r.id(&r.procs)] }

func (w *writer) static(static *ir.Static) {
	w.uint(w.statics.of[static.ID])
	w.meaning.digests(w.globals[static.ID])
}

func (r *reader) static() *ir.Static { return r.Program.Statics[r.id(&r.statics)] }

func (w *writer) set(writes *flow.Writes) {
	name := w.setName(writes)
	if w.uint(name); writes != nil {
		w.used[name] = writes
	}
}

func (r *reader) set() *flow.Writes {
	name := r.uint()
	require(name == 0 || r.known[name] != nil)
	return r.known[name]
}

func (s *schema) site(t reflect.Type) coder {
	fields := s.fields(t, "Index")
	return coder{
		func(w *writer, v reflect.Value) {
			fields.write(w, v)
			if site := pointerTo[trace.Site](v); site.Proc != nil {
				w.uint(uint64(w.sitesOf(site.Proc).of[site.Index]))
			}
		},
		func(r *reader, v reflect.Value) {
			fields.read(r, v)
			if site := pointerTo[trace.Site](v); site.Proc != nil {
				index, found := r.sitesOf(site.Proc).indexes[uint32(r.uint())]
				require(found)
				site.Index = index
			}
		},
	}
}

// What an expression's K holds.
const (
	numberKey = iota
	staticKey
	procKey
)

// expression leaves out what only an expression's pool uses: stored ones are never added to a pool.
func (s *schema) expression(t reflect.Type) coder {
	fields := s.fields(t, "K", "hash", "negation", "extent")
	return coder{
		func(w *writer, v reflect.Value) {
			fields.write(w, v)
			switch e := pointerTo[expr.Expr](v); {
			case e.From(expr.Static.Flag()) && e.K >= 0:
				w.uint(staticKey)
				w.static(w.Program.Statics[e.K])
			case e.From(expr.Code.Flag()):
				w.uint(procKey)
				w.proc(w.Program.Procs[e.K])
			default:
				w.uint(numberKey)
				w.int(e.K)
			}
		},
		func(r *reader, v reflect.Value) {
			fields.read(r, v)
			switch e := pointerTo[expr.Expr](v); r.uint() {
			case staticKey:
				require(e.From(expr.Static.Flag()))
				e.K = int64(r.static().ID)
			case procKey:
				require(e.From(expr.Code.Flag()))
				e.K = int64(r.proc().ID)
			default:
				e.K = r.int()
				require(!e.From(expr.Code.Flag()) && (!e.From(expr.Static.Flag()) || e.K < 0))
			}
		},
	}
}
