package shape

import (
	"cmp"
	"math"
	"slices"

	"github.com/memward/memward/internal/ir"
)

// Var is a logical variable that stands for an address.
type Var int32

const (
	constant  Var = 0
	untracked Var = -1
)

// Value is a variable plus an offset. The zero value is null.
type Value struct {
	Var    Var
	Offset int64
}

// anywhere is the offset of a pointer that has been indexed.
const anywhere = math.MinInt64

func unknown() Value { return Value{Var: untracked} }

func number(n int64) Value { return Value{Offset: n} }

func (v Value) isNull() bool { return v == Value{} }

func (v Value) isAddress() bool { return v.Var > constant }

func (v Value) plus(offset int64) Value {
	switch {
	case v.Var == untracked || v.Var == constant && offset == anywhere:
		return unknown()
	case v.Offset == anywhere || offset == anywhere:
		return Value{v.Var, anywhere}
	}
	return Value{v.Var, v.Offset + offset}
}

// Field is a pointer within an object.
type Field struct {
	Offset  int64
	Value   Value
	Written bool
}

// Holding says what a member holds in every node of a segment.
type Holding uint8

// The holdings. A member without one is as the caller left it.
const (
	untouched Holding = iota
	Null
	Owned    // null, or a block that nothing else points to
	Dangling // null, or a block that has been freed
	Other    // something that is not followed
)

// Payload describes a member of a segment's nodes.
type Payload struct {
	Offset int64
	Holds  Holding
	// Layout and Inner describe a block that is owned.
	Layout *Layout
	Inner  []Payload
}

// Sources says where a chunk's memory may come from: bit i stands for chunk i of the precondition.
type Sources uint32

const (
	allocated Sources = 1 << 31
	abduced   Sources = 1 << 30
)

// Kind says what a chunk is.
type Kind uint8

// The kinds.
const (
	Cell Kind = iota
	Local
	Global
	// Segment is one or more nodes, or if doubly linked, two or more.
	Segment
)

// Chunk is a part of the heap that no other overlaps. Its slices are immutable.
type Chunk struct {
	Kind Kind
	// At is the address, or that of the first node. Last is the last node of a doubly linked segment.
	At, Last Var
	Static   *ir.Static
	Layout   *Layout
	// Link is the offset of the member that chains a segment.
	Link int64
	// Fields are in order. Those of a segment are the links that lead out of it.
	Fields   []Field
	Payloads []Payload
	From     Sources
	// Optional says that At may be null instead, and Part that the cell is a node's payload.
	Optional, Part bool
	Freed, Zeroed  bool
}

func (c *Chunk) doubly() bool { return c.Last != constant }

// last is the node whose link leads out of a cell or a doubly linked segment.
func (c *Chunk) last() Var { return cmp.Or(c.Last, c.At) }

// back is the offset of the member that leads against a doubly linked segment's Link.
func (c *Chunk) back() int64 {
	if c.Link == c.Layout.Back {
		return c.Layout.Links[0]
	}
	return c.Layout.Back
}

// mirrored returns a doubly linked segment as it looks from its other end.
func (c Chunk) mirrored() Chunk {
	c.At, c.Last, c.Link = c.Last, c.At, c.back()
	return c
}

func (c *Chunk) field(offset int64) (Value, bool) {
	for _, f := range c.Fields {
		if f.Offset == offset {
			return f.Value, true
		}
	}
	return Value{}, c.Zeroed
}

func (c *Chunk) set(f Field) {
	at, found := slices.BinarySearchFunc(c.Fields, f.Offset, func(f Field, offset int64) int { return cmp.Compare(f.Offset, offset) })
	if c.Fields = slices.Clone(c.Fields); found {
		c.Fields[at] = f
	} else {
		c.Fields = slices.Insert(c.Fields, at, f)
	}
}

// Heap is a separating conjunction.
type Heap []Chunk

// find returns the chunk that has a node at v, or nil. Changing the heap's length invalidates it.
func (h Heap) find(v Var) *Chunk {
	for i := range h {
		if v > constant && (h[i].At == v || h[i].Last == v) {
			return &h[i]
		}
	}
	return nil
}

func (h Heap) global(static *ir.Static) *Chunk {
	if at := slices.IndexFunc(h, func(c Chunk) bool { return c.Static == static }); at >= 0 {
		return &h[at]
	}
	return nil
}

func (h Heap) without(vars ...Var) Heap {
	return slices.DeleteFunc(h, func(c Chunk) bool { return slices.Contains(vars, c.At) })
}

func (h Heap) hasSegment() bool {
	return slices.ContainsFunc(h, func(c Chunk) bool { return c.Kind == Segment })
}

// references counts the fields that point into v.
func (h Heap) references(v Var) (count int) {
	for i := range h {
		for _, f := range h[i].Fields {
			if f.Value.Var == v {
				count++
			}
		}
	}
	return count
}

// rewritten returns the chunk with each variable replaced.
func (c Chunk) rewritten(replace func(Value) Value) Chunk {
	if c.At = replace(Value{Var: c.At}).Var; c.doubly() {
		c.Last = replace(Value{Var: c.Last}).Var
	}
	shared := true
	for i, f := range c.Fields {
		if value := replace(f.Value); value != f.Value {
			if shared {
				c.Fields, shared = slices.Clone(c.Fields), false
			}
			c.Fields[i].Value = value
		}
	}
	return c
}

func payloadAt(payloads []Payload, offset int64) Payload {
	if at := slices.IndexFunc(payloads, func(p Payload) bool { return p.Offset == offset }); at >= 0 {
		return payloads[at]
	}
	return Payload{Offset: offset}
}

func withPayload(payloads []Payload, p Payload) []Payload {
	payloads = slices.DeleteFunc(slices.Clone(payloads), func(old Payload) bool { return old.Offset == p.Offset })
	if p.Holds != untouched {
		payloads = append(payloads, p)
	}
	slices.SortFunc(payloads, func(a, b Payload) int { return cmp.Compare(a.Offset, b.Offset) })
	return payloads
}

func owns(payloads []Payload) bool {
	return slices.ContainsFunc(payloads, func(p Payload) bool { return p.Holds == Owned })
}
