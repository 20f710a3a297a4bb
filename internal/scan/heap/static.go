package heap

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/trace"
)

// largestTable is the most entries that a lookup with an unknown index keeps exact.
const largestTable = 384

type tableKey struct{ static, first, stride, size int64 }

// initial reads a global's initial value, or returns nil.
func (w *World) initial(static *ir.Static, offset *expr.Expr, size int64) *expr.Expr {
	if offset.Op != expr.Const {
		return w.initialEntry(static, offset, size)
	}
	if offset.K < 0 || offset.K > static.Size-size {
		return nil
	}
	at, _ := slices.BinarySearchFunc(static.Addresses, offset.K-static.Unit.PointerSize+1,
		func(a ir.InitialAddress, offset int64) int { return cmp.Compare(a.Offset, offset) })
	if at < len(static.Addresses) && static.Addresses[at].Offset < offset.K+size {
		if address := static.Addresses[at]; address.Offset == offset.K && size == static.Unit.PointerSize {
			return w.Constant(static.Unit, address.Value)
		}
		return nil
	}
	return w.Pool.Const(littleEndian(static.Bytes, offset.K, size))
}

func (w *World) initialEntry(static *ir.Static, offset *expr.Expr, size int64) *expr.Expr {
	index, key := offset, tableKey{int64(static.ID), 0, 1, size}
	if offset.Op == expr.Sum {
		index, key.first, key.stride = offset.Core, offset.K, offset.Scale
	}
	if len(static.Addresses) == 0 && len(static.Bytes) == 0 {
		return w.Pool.Const(0)
	}
	indexes := expr.Interval{Hi: static.Size - size}.Solve(key.stride, key.first)
	if len(static.Addresses) > 0 || indexes.Empty() || indexes.Hi-indexes.Lo >= largestTable {
		return nil
	}
	return w.Pool.Lookup(w.table(key, indexes, func(i int64) int64 {
		return littleEndian(static.Bytes, key.first+i*key.stride, size)
	}), index)
}

func (w *World) table(key tableKey, indexes expr.Interval, entry func(int64) int64) *expr.Table {
	if w.tables[key] == nil {
		table := &expr.Table{First: indexes.Lo}
		for i := indexes.Lo; i <= indexes.Hi; i++ {
			table.Values = append(table.Values, entry(i))
		}
		if w.tables == nil {
			w.tables = map[tableKey]*expr.Table{}
		}
		w.tables[key] = table
	}
	return w.tables[key]
}

func littleEndian(bytes []byte, offset, size int64) int64 {
	value := int64(0)
	for i := min(offset+size, int64(len(bytes))) - 1; i >= offset; i-- {
		value = value<<8 | int64(bytes[i])
	}
	return expr.SignExtend(value, 8*size)
}

// Builtin is a variable of the C library that programs reach through a call.
type Builtin int64

// The builtins. Each table of <ctype.h> follows the pointer to it.
const (
	Errno Builtin = -1 - iota
	ClassPointer
	ClassTable
	LowerPointer
	LowerTable
	UpperPointer
	UpperTable
)

// Builtin returns a builtin's address.
func (w *World) Builtin(b Builtin) *expr.Expr {
	return w.Pool.Address(expr.Static, int64(b), trace.Site{})
}

func (w *World) readBuiltin(r *Region, offset *expr.Expr, size int64) *expr.Expr {
	switch b := Builtin(r.Base.K); b {
	case ClassPointer, LowerPointer, UpperPointer:
		return w.Builtin(b - 1)
	case ClassTable, LowerTable, UpperTable:
		return w.Character(b, w.Pool.Binary(expr.SDiv, offset, w.Pool.Const(size)))
	default:
		// errno is worth reading only after a failure, unless the program has cleared it to find out.
		bounds := expr.Interval{Lo: 1, Hi: 1<<12 - 1}
		if len(r.Cells) > 0 {
			bounds.Lo = 0
		}
		return w.Fresh(expr.Havoc, bounds)
	}
}

// Character looks a character up in a table of <ctype.h>, in the C locale.
func (w *World) Character(table Builtin, c *expr.Expr) *expr.Expr {
	return w.Pool.Lookup(w.table(tableKey{static: int64(table)}, expr.Interval{Lo: -128, Hi: 255}, func(c int64) int64 {
		switch class := classOf(c); {
		case table == ClassTable:
			return expr.SignExtend(class, 16)
		case table == LowerTable && class&IsUpper != 0:
			return c + 'a' - 'A'
		case table == UpperTable && class&IsLower != 0:
			return c + 'A' - 'a'
		}
		return c
	}), c)
}

// The bits of glibc's character classes on a little-endian machine.
const (
	IsBlank  = 1 << 0
	IsCntrl  = 1 << 1
	IsPunct  = 1 << 2
	IsAlnum  = 1 << 3
	IsUpper  = 1 << 8
	IsLower  = 1 << 9
	IsAlpha  = 1 << 10
	IsDigit  = 1 << 11
	IsXDigit = 1 << 12
	IsSpace  = 1 << 13
	IsPrint  = 1 << 14
	IsGraph  = 1 << 15
)

func classOf(c int64) int64 {
	upper, lower, digit := 'A' <= c && c <= 'Z', 'a' <= c && c <= 'z', '0' <= c && c <= '9'
	graph, alnum := '!' <= c && c <= '~', upper || lower || digit
	class := int64(0)
	for _, member := range []struct {
		bit int64
		is  bool
	}{
		{IsBlank, c == ' ' || c == '\t'}, {IsCntrl, 0 <= c && c < ' ' || c == 127}, {IsPunct, graph && !alnum},
		{IsAlnum, alnum}, {IsUpper, upper}, {IsLower, lower}, {IsAlpha, upper || lower}, {IsDigit, digit},
		{IsXDigit, digit || 'a' <= c|32 && c|32 <= 'f'}, {IsSpace, c == ' ' || '\t' <= c && c <= '\r'},
		{IsPrint, graph || c == ' '}, {IsGraph, graph},
	} {
		if member.is {
			class |= member.bit
		}
	}
	return class
}
