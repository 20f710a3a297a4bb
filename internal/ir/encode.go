package ir

import (
	"encoding/binary"
	"hash/crc32"
)

// FormatVersion changes whenever the encoding does, or what a file is read as.
// It belongs in the key of any cache of encoded modules.
const FormatVersion = 3

// An encoded module is the magic, the version, the body, and the body's CRC-32.
// The body is varints. A string or Member is written out where it first
// appears, and is a number after that.
const magic = "MWIR"

// An instruction starts with a mask of its flags and of the fields that follow.
const (
	hasNewPos = 1 << iota
	hasSize
	hasMember
	hasDefinedArgs
	isNoUnwind
	isNoSignedWrap
	hasPredicate
	hasVariable
	hasScales
	hasIncoming
	hasCases
	hasParts
	hasText
	hasUpdate
	isVolatile
	isAtomic
	isCleanup
)

// Encode returns the module in a compact form that [Decode] reads.
func Encode(m *Module) []byte {
	e := &encoder{strings: map[string]uint64{}, members: map[Member]uint64{}}
	e.data = append([]byte(magic), FormatVersion)
	start := len(e.data)
	e.module(m)
	return binary.LittleEndian.AppendUint32(e.data, crc32.ChecksumIEEE(e.data[start:]))
}

type encoder struct {
	data    []byte
	strings map[string]uint64
	members map[Member]uint64
	lastPos Pos
}

func (e *encoder) uint(n uint64)   { e.data = binary.AppendUvarint(e.data, n) }
func (e *encoder) int(n int64)     { e.data = binary.AppendVarint(e.data, n) }
func (e *encoder) index(n int32)   { e.uint(uint64(uint32(n))) }
func (e *encoder) bool(b bool)     { e.uint(bitIf(b, 1)) }
func (e *encoder) typeID(t TypeID) { e.index(int32(t)) }

func bitIf(condition bool, bit uint64) uint64 {
	if condition {
		return bit
	}
	return 0
}

func encodeList[T any](e *encoder, list []T, each func(T)) {
	e.uint(uint64(len(list)))
	for _, item := range list {
		each(item)
	}
}

func (e *encoder) string(s string) {
	e.uint(e.strings[s])
	if e.strings[s] == 0 {
		e.strings[s] = uint64(len(e.strings) + 1)
		e.uint(uint64(len(s)))
		e.data = append(e.data, s...)
	}
}

func (e *encoder) member(m *Member) {
	number := e.members[*m]
	e.uint(number)
	if number == 0 {
		e.members[*m] = uint64(len(e.members) + 1)
		e.string(m.Struct)
		e.int(m.Offset)
		e.int(m.Size)
		e.int(m.Elements)
		e.bool(m.Last)
		e.int(m.Inside)
	}
}

func (e *encoder) pos(p Pos) {
	e.index(p.File)
	e.int(int64(p.Line - e.lastPos.Line))
	e.index(p.Column)
	e.lastPos = p
}

// shape takes one byte for the common shapes, whose width is whole bytes.
func (e *encoder) shape(s Shape) {
	bits := uint64(uint32(s.Bits))
	if bits%8 == 0 && bits/8 < wideShape {
		e.uint(uint64(s.Class) | bits/8<<classBits)
		return
	}
	e.uint(uint64(s.Class) | (wideShape+bits)<<classBits)
}

const (
	classBits = 3
	wideShape = 9
)

func (e *encoder) value(v Value) {
	e.uint(uint64(v.Kind))
	e.shape(v.Shape)
	if v.Kind >= Result {
		e.index(v.Index)
	}
	if v.Kind == Constant || v.Kind == GlobalAddress {
		e.int(v.Int)
	}
}

func (e *encoder) module(m *Module) {
	e.string(m.Source)
	e.string(m.Triple)
	e.int(m.PointerSize)
	e.int(m.WideSize)
	encodeList(e, m.Files, func(f File) {
		e.string(f.Path)
		e.bool(f.System)
	})
	encodeList(e, m.Types, e.sourceType)
	encodeList(e, m.Globals, e.global)
	encodeList(e, m.Functions, e.function)
	encodeList(e, m.Aliases, func(a Alias) {
		e.string(a.Name)
		e.uint(uint64(a.Linkage))
		e.value(a.Target)
	})
}

func (e *encoder) sourceType(t Type) {
	e.uint(uint64(t.Kind))
	e.string(t.Name)
	e.int(t.Size)
	e.typeID(t.Elem)
	e.bool(t.Reference)
	e.bool(t.Untagged)
	encodeList(e, t.Fields, func(f Field) {
		e.string(f.Name)
		e.int(f.Offset)
		e.typeID(f.Type)
	})
}

func (e *encoder) global(g *Global) {
	e.string(g.Name)
	e.string(g.SourceName)
	e.uint(uint64(g.Linkage))
	e.bool(g.Constant)
	e.int(g.Size)
	e.typeID(g.Type)
	e.pos(g.Pos)
	e.uint(uint64(len(g.Bytes)))
	e.data = append(e.data, g.Bytes...)
	encodeList(e, g.Addresses, func(a InitialAddress) {
		e.int(a.Offset)
		e.value(a.Value)
		e.bool(a.Member != nil)
		if a.Member != nil {
			e.member(a.Member)
		}
	})
}

func (e *encoder) function(f *Function) {
	e.string(f.Name)
	e.string(f.SourceName)
	e.uint(uint64(f.Linkage))
	e.pos(f.Pos)
	encodeList(e, f.Params, func(p Param) {
		e.string(p.Name)
		e.shape(p.Shape)
		e.typeID(p.Type)
		e.int(p.ByValue)
		e.bool(p.Result)
	})
	e.shape(f.Result)
	e.bool(f.Variadic)
	e.bool(f.NoReturn)
	e.bool(f.NoUnwind)
	e.uint(uint64(len(f.Instrs)))
	for i := range f.Instrs {
		e.instr(&f.Instrs[i])
	}
	encodeList(e, f.Blocks, func(b Block) {
		e.index(b.End - b.First)
		encodeList(e, b.Succs, e.index)
	})
}

func (e *encoder) mask(in *Instr) uint64 {
	return bitIf(in.Pos != e.lastPos, hasNewPos) | bitIf(in.Size != 0, hasSize) |
		bitIf(in.Member != nil, hasMember) | bitIf(in.DefinedArgs != 0, hasDefinedArgs) |
		bitIf(in.NoUnwind, isNoUnwind) | bitIf(in.NoSignedWrap, isNoSignedWrap) |
		bitIf(in.Predicate != 0, hasPredicate) | bitIf(in.Variable != nil, hasVariable) |
		bitIf(len(in.Scales) > 0, hasScales) | bitIf(len(in.Incoming) > 0, hasIncoming) |
		bitIf(len(in.Cases) > 0, hasCases) | bitIf(len(in.Parts) > 0, hasParts) |
		bitIf(in.Text != "", hasText) | bitIf(in.Update != 0, hasUpdate) |
		bitIf(in.Volatile, isVolatile) | bitIf(in.Atomic, isAtomic) | bitIf(in.Cleanup, isCleanup)
}

func (e *encoder) instr(in *Instr) {
	mask := e.mask(in)
	e.uint(mask)
	e.uint(uint64(in.Op))
	e.shape(in.Shape)
	encodeList(e, in.Args, e.value)
	for rest := mask; rest != 0; rest &= rest - 1 {
		e.instrField(in, rest&-rest)
	}
}

func (e *encoder) instrField(in *Instr, field uint64) {
	switch field {
	case hasNewPos:
		e.pos(in.Pos)
	case hasSize:
		e.int(in.Size)
	case hasMember:
		e.member(in.Member)
	case hasDefinedArgs:
		e.uint(in.DefinedArgs)
	case hasPredicate:
		e.uint(uint64(in.Predicate))
	case hasVariable:
		e.string(in.Variable.Name)
		e.typeID(in.Variable.Type)
		e.pos(in.Variable.Pos)
	case hasScales:
		encodeList(e, in.Scales, e.int)
	case hasIncoming:
		encodeList(e, in.Incoming, e.index)
	case hasCases:
		encodeList(e, in.Cases, e.int)
	case hasParts:
		encodeList(e, in.Parts, func(p Part) {
			e.int(p.Offset)
			e.shape(p.Shape)
		})
	case hasText:
		e.string(in.Text)
	case hasUpdate:
		e.uint(uint64(in.Update))
	}
}
