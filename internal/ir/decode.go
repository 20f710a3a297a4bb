package ir

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
)

// Decode reads what [Encode] wrote. Damaged data, data of another
// [FormatVersion] and a module that is not well formed are errors.
func Decode(data []byte) (*Module, error) {
	rest, found := bytes.CutPrefix(data, []byte(magic))
	if !found || len(rest) < 1+crc32.Size {
		return nil, errors.New("not an encoded module")
	}
	if rest[0] != FormatVersion {
		return nil, fmt.Errorf("encoded module has format %d, not %d", rest[0], FormatVersion)
	}
	body, sum := rest[1:len(rest)-crc32.Size], rest[len(rest)-crc32.Size:]
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(sum) {
		return nil, errors.New("encoded module is damaged: wrong checksum")
	}
	d := &decoder{data: body}
	m := d.module()
	if d.failed || len(d.data) > 0 {
		return nil, errors.New("encoded module is damaged")
	}
	if err := validate(m); err != nil {
		return nil, fmt.Errorf("malformed module: %w", err)
	}
	for _, f := range m.Functions {
		f.FillPreds()
	}
	return m, nil
}

// decoder gives zeros once it has failed, so only its last caller checks.
type decoder struct {
	data    []byte
	failed  bool
	strings []string
	members []*Member
	lastPos Pos
	// values is where operand lists are cut from, to save allocations.
	values []Value
}

func (d *decoder) fail() { d.data, d.failed = nil, true }

func (d *decoder) uint() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) int() int64 {
	n := d.uint()
	return int64(n>>1) ^ -int64(n&1)
}

func (d *decoder) atMost(limit uint64) uint64 {
	n := d.uint()
	if n > limit {
		d.fail()
		return 0
	}
	return n
}

func (d *decoder) index() int32     { return int32(d.atMost(math.MaxUint32)) }
func (d *decoder) bool() bool       { return d.atMost(1) == 1 }
func (d *decoder) typeID() TypeID   { return TypeID(d.index()) }
func (d *decoder) linkage() Linkage { return Linkage(d.atMost(uint64(Weak))) }
func (d *decoder) op() Op           { return Op(d.atMost(uint64(Unreachable))) }

// count reads the length of a list. Every item takes a byte or more, which bounds what is allocated.
func (d *decoder) count() int {
	n := d.uint()
	if n > uint64(len(d.data)) {
		d.fail()
		return 0
	}
	return int(n)
}

func decodeList[T any](d *decoder, each func() T) []T {
	n := d.count()
	if n == 0 {
		return nil
	}
	list := make([]T, n)
	for i := 0; i < n && !d.failed; i++ {
		list[i] = each()
	}
	return list
}

func (d *decoder) bytes() []byte {
	n := d.count()
	if n == 0 {
		return nil
	}
	content := d.data[:n]
	d.data = d.data[n:]
	return content
}

func (d *decoder) string() string {
	if number := d.atMost(uint64(len(d.strings))); number > 0 {
		return d.strings[number-1]
	}
	s := string(d.bytes())
	d.strings = append(d.strings, s)
	return s
}

func (d *decoder) member() *Member {
	if number := d.atMost(uint64(len(d.members))); number > 0 {
		return d.members[number-1]
	}
	m := &Member{Struct: d.string(), Offset: d.int(), Size: d.int(), Elements: d.int(), Last: d.bool(), Inside: d.int()}
	d.members = append(d.members, m)
	return m
}

func (d *decoder) pos() Pos {
	file, lines, column := d.index(), int32(d.int()), d.index()
	d.lastPos = Pos{File: file, Line: d.lastPos.Line + lines, Column: column}
	return d.lastPos
}

func (d *decoder) shape() Shape {
	n := d.atMost((wideShape+math.MaxInt32)<<classBits | uint64(Other))
	class, width := Class(n&(1<<classBits-1)), n>>classBits
	if class > Other {
		d.fail()
	}
	if width < wideShape {
		return Shape{Class: class, Bits: int32(width * 8)}
	}
	return Shape{Class: class, Bits: int32(width - wideShape)}
}

func (d *decoder) value() Value {
	v := Value{Kind: ValueKind(d.atMost(uint64(FunctionAddress))), Shape: d.shape()}
	if v.Kind >= Result {
		v.Index = d.index()
	}
	if v.Kind == Constant || v.Kind == GlobalAddress {
		v.Int = d.int()
	}
	return v
}

func (d *decoder) operands() []Value {
	n := d.count()
	if n == 0 {
		return nil
	}
	if n > len(d.values) {
		d.values = make([]Value, max(n, 512))
	}
	list := d.values[:n:n]
	d.values = d.values[n:]
	for i := range list {
		list[i] = d.value()
	}
	return list
}

func (d *decoder) module() *Module {
	return &Module{
		Source: d.string(), Triple: d.string(), PointerSize: d.int(), WideSize: d.int(),
		Files:     decodeList(d, func() File { return File{Path: d.string(), System: d.bool()} }),
		Types:     decodeList(d, d.sourceType),
		Globals:   decodeList(d, d.global),
		Functions: decodeList(d, d.function),
		Aliases:   decodeList(d, func() Alias { return Alias{Name: d.string(), Linkage: d.linkage(), Target: d.value()} }),
	}
}

func (d *decoder) sourceType() Type {
	return Type{
		Kind: TypeKind(d.atMost(uint64(FunctionType))), Name: d.string(), Size: d.int(), Elem: d.typeID(), Reference: d.bool(), Untagged: d.bool(),
		Fields: decodeList(d, func() Field { return Field{Name: d.string(), Offset: d.int(), Type: d.typeID()} }),
	}
}

func (d *decoder) global() *Global {
	return &Global{
		Name: d.string(), SourceName: d.string(), Linkage: d.linkage(), Constant: d.bool(),
		Size: d.int(), Type: d.typeID(), Pos: d.pos(), Bytes: bytes.Clone(d.bytes()),
		Addresses: decodeList(d, func() InitialAddress {
			a := InitialAddress{Offset: d.int(), Value: d.value()}
			if d.bool() {
				a.Member = d.member()
			}
			return a
		}),
	}
}

func (d *decoder) function() *Function {
	f := &Function{
		Name: d.string(), SourceName: d.string(), Linkage: d.linkage(), Pos: d.pos(),
		Params: decodeList(d, func() Param {
			return Param{Name: d.string(), Shape: d.shape(), Type: d.typeID(), ByValue: d.int(), Result: d.bool()}
		}),
		Result: d.shape(), Variadic: d.bool(), NoReturn: d.bool(), NoUnwind: d.bool(),
		Instrs: decodeList(d, d.instr),
	}
	var block, end int32
	f.Blocks = decodeList(d, func() Block {
		first := end
		end += int32(d.atMost(uint64(len(f.Instrs) - int(first))))
		for id := first; id < end; id++ {
			f.Instrs[id].Block = block
		}
		block++
		return Block{First: first, End: end, Succs: decodeList(d, d.index)}
	})
	return f
}

func (d *decoder) instr() Instr {
	mask := d.atMost(isCleanup<<1 - 1)
	in := Instr{Op: d.op(), Shape: d.shape(), Args: d.operands()}
	in.Pos = d.lastPos
	in.NoUnwind, in.NoSignedWrap = mask&isNoUnwind != 0, mask&isNoSignedWrap != 0
	in.Volatile, in.Atomic, in.Cleanup = mask&isVolatile != 0, mask&isAtomic != 0, mask&isCleanup != 0
	for ; mask != 0; mask &= mask - 1 {
		d.instrField(&in, mask&-mask)
	}
	return in
}

func (d *decoder) instrField(in *Instr, field uint64) {
	switch field {
	case hasNewPos:
		in.Pos = d.pos()
	case hasSize:
		in.Size = d.int()
	case hasMember:
		in.Member = d.member()
	case hasDefinedArgs:
		in.DefinedArgs = d.uint()
	case hasPredicate:
		in.Predicate = Predicate(d.atMost(uint64(UGreaterEqual)))
	case hasVariable:
		in.Variable = &Variable{Name: d.string(), Type: d.typeID(), Pos: d.pos()}
	case hasScales:
		in.Scales = decodeList(d, d.int)
	case hasIncoming:
		in.Incoming = decodeList(d, d.index)
	case hasCases:
		in.Cases = decodeList(d, d.int)
	case hasParts:
		in.Parts = decodeList(d, func() Part { return Part{Offset: d.int(), Shape: d.shape()} })
	case hasText:
		in.Text = d.string()
	case hasUpdate:
		in.Update = d.op()
	}
}
