package narrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/summary"
)

// specWriter names the values of one summary.
type specWriter struct {
	program *ir.Program
	proc    *ir.Proc
	// numbered are the symbols that have no name in the source, by the word that they go by.
	numbered map[string][]*expr.Expr
	// types are those of new blocks, taken from the pointers that hold them.
	types map[*expr.Expr]sourceType
}

// Spec tells a function's summary.
func Spec(program *ir.Program, proc *ir.Proc, s *summary.Summary) finding.Spec {
	w := specWriter{program, proc, map[string][]*expr.Expr{}, map[*expr.Expr]sourceType{}}
	spec := finding.Spec{Location: LocateProc(proc), Outline: s.Outline, Requires: []string{}, Cases: []finding.SpecCase{}}
	spec.Lists = s.Lists.Describe(proc)
	for _, need := range s.Needs {
		if text := w.need(need); !slices.Contains(spec.Requires, text) {
			spec.Requires = append(spec.Requires, text)
		}
	}
	for _, c := range s.Cases {
		clear(w.numbered)
		spec.Cases = append(spec.Cases, finding.SpecCase{When: w.guard(c.Guard), Ensures: w.ensures(c)})
	}
	return spec
}

func (w *specWriter) value(e *expr.Expr) string { return expr.Format(e, w.symbol) }

func (w *specWriter) symbol(symbol *expr.Expr) string {
	word := "unknown"
	switch symbol.Origin {
	case expr.Param:
		if name := SymbolName(w.program, w.proc, symbol); name != "" {
			return name
		}
		return fmt.Sprintf("argument%d", symbol.K+1)
	case expr.Initial:
		name, _ := w.place(symbol.Args[0], 0)
		return name
	case expr.Length:
		return "strlen(" + w.value(symbol.Args[0]) + ")"
	case expr.Code:
		return w.program.Procs[symbol.K].SourceName
	case expr.Static:
		if symbol.K >= 0 && w.program.Statics[symbol.K].SourceName != "" {
			return "&" + w.program.Statics[symbol.K].SourceName
		}
		word = "constant"
	case expr.Block:
		word = "new"
	case expr.Local:
		word = "local"
	case expr.Input:
		word = "input"
	case expr.Counter:
		word = "iterations"
	default:
	}
	if !slices.Contains(w.numbered[word], symbol) {
		w.numbered[word] = append(w.numbered[word], symbol)
	}
	return fmt.Sprintf("%s%d", word, slices.Index(w.numbered[word], symbol)+1)
}

// place names the memory at an offset from an address.
func (w *specWriter) place(address *expr.Expr, offset int64) (string, sourceType) {
	if address.Op == expr.Sum && len(address.Args) == 1 && address.Coefs[0] == 1 {
		address, offset = address.Args[0], offset+address.K
	}
	if name, t := placeName(w.program, w.proc, address, offset); name != "" {
		return name, t
	}
	if name, t := pointee(w.value(address), w.types[address], offset); name != "" {
		return name, t
	}
	if offset == 0 {
		return "*(" + w.value(address) + ")", sourceType{}
	}
	return fmt.Sprintf("*(%s + %d)", w.value(address), offset), sourceType{}
}

func (w *specWriter) guard(guard summary.Guard) []string {
	tests := []string{}
	for _, c := range guard {
		tests = append(tests, w.test(c.Test))
	}
	return tests
}

func (w *specWriter) test(e *expr.Expr) string {
	if (e.Op == expr.Within || e.Op == expr.Outside) && e.Args[0].Pointer {
		switch in := (expr.Interval{Lo: e.K, Hi: e.K2}).Meet(e.Args[0].Bounds); {
		case in == expr.Interval{} && e.Op == expr.Within:
			return w.value(e.Args[0]) + " == NULL"
		case in == expr.Interval{} || e.Op == expr.Within && e.K == 1 && e.K2 == expr.Max:
			return w.value(e.Args[0]) + " != NULL"
		}
	}
	return w.value(e)
}

func (w *specWriter) need(need summary.Need) string {
	var text string
	switch length := need.Access.Length; {
	case length == nil:
		text = w.value(need.Base) + " can be freed"
	case length.Op == expr.Const && need.Offset.Op == expr.Const && length.K <= 8:
		text, _ = w.place(need.Base, need.Offset.K)
		text += " can be " + accessed(need)
	default:
		text = fmt.Sprintf("%s bytes at offset %s of %s can be %s", w.value(length), w.value(need.Offset), w.value(need.Base), accessed(need))
	}
	if len(need.Guard) > 0 {
		text += ", if " + strings.Join(w.guard(need.Guard), " and ")
	}
	return text
}

func accessed(need summary.Need) string {
	if need.Access.Write {
		return "written"
	}
	return "read"
}

func (w *specWriter) ensures(c summary.Case) []string {
	lines := []string{}
	for _, r := range c.Regions {
		if r.Kind == heap.Heap {
			w.types[r.Base] = holderType(r.Born.Site)
		}
	}
	// The caller's memory comes first: its pointers give the new blocks their types.
	for _, owned := range []bool{false, true} {
		for _, r := range c.Regions {
			if r.Owned() == owned {
				lines = append(lines, w.region(r)...)
			}
		}
	}
	if c.Clobbered != nil {
		lines = append(lines, "code that is not followed may have written other memory")
	}
	switch {
	case c.Thrown != nil:
		return append(lines, "throws")
	case c.Result != nil && c.Result.Is(0) && w.proc.Result.Class == ir.Pointer:
		return append(lines, "returns NULL")
	case c.Result != nil:
		return append(lines, "returns "+w.value(c.Result))
	}
	return append(lines, "returns")
}

func (w *specWriter) region(r *heap.Region) (lines []string) {
	base := w.value(r.Base)
	switch {
	case r.Dead() && r.Kind == heap.Stack:
		return []string{base + " is out of scope"}
	case r.Dead() && r.Base.From(expr.Initial.Flag()):
		return []string{"old(" + base + ") is freed"}
	case r.Dead():
		return []string{base + " is freed"}
	case r.Kind == heap.Heap && r.Size != nil:
		lines = append(lines, base+" is a block of "+w.value(r.Size)+" bytes")
	case r.Kind == heap.Heap:
		lines = append(lines, base+" is a block")
	}
	if r.Exposure&heap.Escaped != 0 {
		lines = append(lines, base+" may have been kept or freed")
	} else if r.Exposure&heap.InnerEscaped != 0 {
		lines = append(lines, "what "+base+" points to may have been kept or freed")
	}
	for _, span := range r.Spans {
		lines = append(lines, fmt.Sprintf("%s bytes at offset %s of %s are written", w.value(span.Length), w.value(span.Offset), base))
	}
	for _, cell := range r.Cells {
		name, t := w.place(r.Base, cell.Offset)
		switch {
		case cell.Stale:
			lines = append(lines, name+" is written")
		case cell.Value.Is(0) && t.unit != nil && t.unit.Types[t.id].Kind == ir.PointerType:
			lines = append(lines, name+" = NULL")
		default:
			if w.types[cell.Value].unit == nil {
				w.types[cell.Value] = t
			}
			lines = append(lines, name+" = "+w.value(cell.Value))
		}
	}
	return lines
}
