package heap

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/trace"
)

// World is what all states of one function's analysis share.
type World struct {
	Pool    *expr.Pool
	Program *ir.Program
	Flow    *flow.Program
	// AtStart says that globals still have their initial values on entry.
	AtStart bool
	// Site is the instruction being run.
	Site trace.Site

	moment uint64
	serial int64
	owners uint32
	tables map[tableKey]*expr.Table
}

// Begin starts an instruction. Symbols are named by the instruction and its context,
// so that paths which do the same thing get the same symbols and can be merged.
func (w *World) Begin(site trace.Site, context uint64) {
	w.Site, w.moment, w.serial = site, context, 0
}

// Name returns a name that nothing else on this path has.
func (w *World) Name() uint64 {
	w.serial++
	return expr.Mix(w.moment, int64(w.Site.Index)<<24+w.serial)
}

// Fresh returns a new symbol. It remembers those of its sources that are steered,
// because a test of the symbol may be a test of them in disguise.
func (w *World) Fresh(origin expr.Origin, bounds expr.Interval, sources ...*expr.Expr) *expr.Expr {
	return w.named(w.Name(), origin, bounds, false, sources)
}

// FreshPointer is Fresh for an address.
func (w *World) FreshPointer(origin expr.Origin, sources ...*expr.Expr) *expr.Expr {
	return w.named(w.Name(), origin, expr.Everything(), true, sources)
}

func (w *World) named(name uint64, origin expr.Origin, bounds expr.Interval, pointer bool, sources []*expr.Expr) *expr.Expr {
	if origin == expr.Input {
		sources = nil
	}
	return w.Pool.Symbol(expr.Spec{
		Origin: origin, K: int64(expr.Mix(expr.Mix(name, bounds.Lo), bounds.Hi)),
		Args: Steering(sources), Bounds: bounds, Pointer: pointer, Site: w.Site,
	})
}

// mostSources is how many of its sources a symbol remembers.
const mostSources = 6

// Steering returns the symbols behind the values that the outside world, a loop or a caller can drive through their range.
func Steering(values []*expr.Expr) []*expr.Expr {
	var steering []*expr.Expr
	add := func(symbol *expr.Expr) {
		if !symbol.Pointer && len(steering) < mostSources && !slices.Contains(steering, symbol) {
			steering = append(steering, symbol)
		}
	}
	const derived = 1<<expr.Havoc | 1<<expr.External
	for _, value := range values {
		if value == nil {
			continue
		}
		value.Symbols(expr.Steered|expr.Param.Flag()|derived, func(symbol *expr.Expr) {
			if !symbol.From(derived) {
				add(symbol)
				return
			}
			for _, source := range symbol.Args {
				add(source)
			}
		})
	}
	return steering
}

// Constant returns the value of an operand that is the same on every path.
func (w *World) Constant(unit *ir.Unit, v ir.Value) *expr.Expr {
	switch v.Kind {
	case ir.Constant:
		return w.Pool.Const(v.Int)
	case ir.GlobalAddress:
		return w.Pool.Plus(w.Pool.Address(expr.Static, int64(unit.Statics[v.Index].ID), trace.Site{}), v.Int)
	case ir.FunctionAddress:
		return w.Code(unit.Procs[v.Index])
	default:
		return w.Fresh(expr.Havoc, expr.Signed(int64(v.Shape.Bits)))
	}
}

// Code returns a function's address.
func (w *World) Code(proc *ir.Proc) *expr.Expr {
	return w.Pool.Address(expr.Code, int64(proc.ID), trace.Site{})
}

// Static returns the global at a base address, or nil.
func (w *World) Static(base *expr.Expr) *ir.Static {
	if !base.From(expr.Static.Flag()) || base.K < 0 {
		return nil
	}
	return w.Program.Statics[base.K]
}

// blank returns a region that nothing on the path has touched.
func (w *World) blank(base *expr.Expr) *Region {
	r := &Region{Base: base}
	switch static := w.Static(base); {
	case base.Op == expr.Const:
		r.Kind = Nowhere
	case static != nil && static.Linkage == ir.Declared:
		r.Kind = Global
		if !w.AtStart {
			r.Fill = Entry
		}
	case static != nil:
		r.Kind, r.Fill, r.Size = Global, Entry, w.Pool.Const(static.Size)
		if w.AtStart || w.Flow.ReadOnly[static.ID] {
			r.Fill = Initializer
		}
	case base.From(expr.Static.Flag() | expr.Code.Flag()):
		r.Kind = Global
	case base.From(expr.Input.Flag()):
		r.Fill = Outside
	case base.Flags&^(expr.FromCaller|expr.Static.Flag()) == 0:
		r.Fill = Entry
	}
	return r
}

func (w *World) readOnly(r *Region) bool {
	static := w.Static(r.Base)
	return r.Kind == Global && (static == nil || w.Flow.ReadOnly[static.ID])
}
