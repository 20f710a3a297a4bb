package expr

import (
	"errors"
	"math"
	"slices"

	"github.com/memward/memward/internal/scan/trace"
)

// largestExtent bounds every walk over one expression.
const largestExtent = 1 << 18

// ErrTooLarge is what a pool panics with rather than make an expression that would take too long to walk.
var ErrTooLarge = errors.New("an expression grew too large")

// Pool makes expressions and keeps one copy of each. It is not safe for concurrent use.
type Pool struct {
	table []*Expr
	count int32
	// Origins are those of all its symbols.
	Origins Flags
	small   [smallConstants]*Expr
}

const smallConstants = 66

// NewPool returns an empty pool.
func NewPool() *Pool { return &Pool{table: make([]*Expr, 64)} }

// Len is one more than the highest ID.
func (p *Pool) Len() int { return int(p.count) }

// Mix combines a hash, or the name of a symbol, with one more number.
func Mix(hash uint64, k int64) uint64 {
	hash = (hash ^ uint64(k)) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29 + 0x632be59bd9b4e019
}

// find returns the pool's copy of the expression and whether it was just added.
// The slices are copied, so that callers can keep them on the stack.
func (p *Pool) find(op Op, origin Origin, k, k2 int64, args []*Expr, coefs []int64) (*Expr, bool) {
	hash := Mix(Mix(uint64(op)<<8|uint64(origin), k), k2)
	for _, arg := range args {
		hash = Mix(hash, int64(arg.ID))
	}
	for _, coef := range coefs {
		hash = Mix(hash, coef)
	}
	mask := uint64(len(p.table) - 1)
	slot := hash & mask
	for ; p.table[slot] != nil; slot = (slot + 1) & mask {
		e := p.table[slot]
		if e.hash == hash && e.Op == op && e.Origin == origin && e.K == k && e.K2 == k2 &&
			slices.Equal(e.Args, args) && slices.Equal(e.Coefs, coefs) {
			return e, false
		}
	}
	e := &Expr{Op: op, Origin: origin, K: k, K2: k2, ID: p.count, hash: hash, extent: 1}
	weight := 1
	if len(args) > 0 {
		e.Args = append(make([]*Expr, 0, len(args)), args...)
		for _, arg := range args {
			e.Flags |= arg.Flags
			weight += int(arg.Weight)
			if e.extent += arg.extent; e.extent > largestExtent {
				panic(ErrTooLarge)
			}
		}
	}
	if len(coefs) > 0 {
		e.Coefs = append(make([]int64, 0, len(coefs)), coefs...)
	}
	e.Weight = uint16(min(weight, math.MaxUint16))
	p.table[slot] = e
	p.count++
	if int(p.count)*2 > len(p.table) {
		p.grow()
	}
	return e, true
}

func (p *Pool) grow() {
	old := p.table
	p.table = make([]*Expr, 4*len(old))
	mask := uint64(len(p.table) - 1)
	for _, e := range old {
		if e == nil {
			continue
		}
		slot := e.hash & mask
		for p.table[slot] != nil {
			slot = (slot + 1) & mask
		}
		p.table[slot] = e
	}
}

func (p *Pool) node(op Op, k, k2 int64, args ...*Expr) *Expr {
	e, added := p.find(op, 0, k, k2, args, nil)
	if added {
		e.Bounds = Bound(e, bounds)
	}
	if e.Op != Const && e.Bounds.Single() {
		return p.Const(e.Bounds.Lo)
	}
	return e
}

func bounds(e *Expr) Interval { return e.Bounds }

// Const returns the constant k.
func (p *Pool) Const(k int64) *Expr {
	if k < -1 || k >= smallConstants-1 {
		return p.node(Const, k, 0)
	}
	if p.small[k+1] == nil {
		p.small[k+1] = p.node(Const, k, 0)
	}
	return p.small[k+1]
}

// Bool returns 1 or 0.
func (p *Pool) Bool(holds bool) *Expr {
	if holds {
		return p.Const(1)
	}
	return p.Const(0)
}

// Spec describes a symbol. Origin, K, K2 and Args identify it; the rest is taken from its first use.
type Spec struct {
	Origin  Origin
	K, K2   int64
	Args    []*Expr
	Bounds  Interval
	Pointer bool
	Class   int32
	Site    trace.Site
}

// Spec returns the description of a symbol.
func (e *Expr) Spec() Spec {
	return Spec{e.Origin, e.K, e.K2, e.Args, e.Bounds, e.Pointer, e.Class, e.Site}
}

// The addresses that an object can have, and the longest string.
const (
	FirstAddress = 1 << 12
	LastAddress  = 1 << 46
	LongestText  = 1 << 30
)

// Symbol returns the symbol that spec describes.
func (p *Pool) Symbol(spec Spec) *Expr {
	if spec.Bounds.Single() {
		return p.Const(spec.Bounds.Lo)
	}
	e, added := p.find(Symbol, spec.Origin, spec.K, spec.K2, spec.Args, nil)
	if added {
		e.Flags, e.Weight, p.Origins = spec.Origin.Flag(), 1, p.Origins|spec.Origin.Flag()
		e.Bounds, e.Pointer, e.Class, e.Site = spec.Bounds, spec.Pointer, spec.Class, spec.Site
	}
	return e
}

// Address returns the address, never null, of the object that origin and key name.
func (p *Pool) Address(origin Origin, key int64, site trace.Site) *Expr {
	return p.Symbol(Spec{Origin: origin, K: key, Bounds: Interval{FirstAddress, LastAddress}, Pointer: true, Site: site})
}

// Tuple returns the aggregate of the parts.
func (p *Pool) Tuple(parts ...*Expr) *Expr {
	e, _ := p.find(Tuple, 0, 0, 0, parts, nil)
	e.Bounds = Everything()
	return e
}

// Lookup returns the table's entry at index, which must be in range.
func (p *Pool) Lookup(table *Table, index *Expr) *Expr {
	if index.Op == Const {
		return p.Const(table.At(index.K))
	}
	hash := uint64(table.First)
	for _, value := range table.Values {
		hash = Mix(hash, value)
	}
	e, added := p.find(Lookup, 0, int64(hash), 0, []*Expr{index}, nil)
	if added {
		e.Table, e.Bounds = table, Interval{slices.Min(table.Values), slices.Max(table.Values)}
	}
	return e
}

// At returns an entry; an index out of range gives the nearest one.
func (t *Table) At(index int64) int64 {
	last := t.First + int64(len(t.Values)) - 1
	return t.Values[min(max(index, t.First), last)-t.First]
}
