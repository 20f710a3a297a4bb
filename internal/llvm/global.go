package llvm

import (
	"bytes"
	"strings"

	"github.com/memward/memward/internal/ir"
)

func (m *moduleReader) readGlobal(global ref, out *ir.Global) {
	layout := m.layout(m.GlobalGetValueType.call(global))
	out.Size = layout.size
	out.Constant = m.IsGlobalConstant.test(global)

	var variable ir.Variable
	if node := m.attachment(global, metadataGlobalVariable); node != 0 {
		variable = m.debug.variable(m.DIGlobalVariableExpressionGetVariable.call(node))
	}
	out.Type, out.Pos = variable.Type, variable.Pos
	switch {
	case isCompilerMade(out.Name):
	case variable.Name != "":
		out.SourceName = variable.Name
	case m.GetLinkage.number(global) != linkagePrivate:
		out.SourceName = demangled(out.Name)
	}
	if out.Linkage != ir.Declared {
		m.initialise(out, m.GetInitializer.call(global), layout, 0, nil)
	}
}

func isCompilerMade(name string) bool {
	// _ZT and _ZG start the names of virtual tables, type information, guards and temporaries.
	for _, prefix := range [...]string{".", "llvm.", "__const.", "_ZT", "_ZG"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// initialise puts constant c into a global, at an offset that lies in member.
func (m *moduleReader) initialise(out *ir.Global, c ref, l *layout, offset int64, member *placedMember) {
	switch m.GetValueKind.number(c) {
	case valueZero, valueNullPointer, valueUndef, valuePoison:
	case valueDataArray, valueDataVector:
		writeBytes(out, offset, m.rawData(c))
	case valueArray, valueVector:
		for i := range m.GetNumOperands.number(c) {
			m.initialise(out, m.operand(c, i), l.element, offset+int64(i)*l.element.size, member)
		}
	case valueStruct:
		for i, f := range l.fields {
			start := offset + f.member.Offset
			m.initialise(out, m.operand(c, i), f.layout, start, &placedMember{f.member, start})
		}
	default:
		m.initialiseScalar(out, m.constant(c), offset, member)
	}
}

func (m *moduleReader) initialiseScalar(out *ir.Global, value ir.Value, offset int64, member *placedMember) {
	size := value.Shape.Size()
	if value.Kind == ir.Constant {
		content := make([]byte, size)
		for i := range content {
			content[i] = byte(value.Int >> (8 * i))
		}
		writeBytes(out, offset, content)
		return
	}
	if size != m.out.PointerSize {
		value = ir.Value{Shape: ir.Shape{Class: ir.Pointer, Bits: int32(8 * m.out.PointerSize)}}
	}
	for at := offset; at < offset+size; at += m.out.PointerSize {
		out.Addresses = append(out.Addresses, ir.InitialAddress{Offset: at, Value: value, Member: member.at(at)})
	}
}

// placedMember is a struct member and where it starts in a global.
type placedMember struct {
	*ir.Member
	start int64
}

func (p *placedMember) at(offset int64) *ir.Member {
	if p == nil {
		return nil
	}
	member := *p.Member
	member.Inside = offset - p.start
	return &member
}

// writeBytes is called at rising offsets. It never stores trailing zeros.
func writeBytes(out *ir.Global, offset int64, content []byte) {
	content = bytes.TrimRight(content, "\x00")
	if len(content) == 0 {
		return
	}
	if missing := int(offset) + len(content) - len(out.Bytes); missing > 0 {
		out.Bytes = append(out.Bytes, make([]byte, missing)...)
	}
	copy(out.Bytes[offset:], content)
}
