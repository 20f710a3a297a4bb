package symbol

import (
	"debug/dwarf"
	"encoding/binary"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/dwarf/loclist"
)

// Variable is one that is in scope at an address. Location and FrameBase are DWARF expressions, and the first is nil
// where the compiler has kept no copy.
type Variable struct {
	Name                string
	Location, FrameBase []byte
	IsGlobal            bool
	typeAt              dwarf.Offset
}

// TypeOf may take long, since it reads every type that can be reached from the variable's.
func (b *Binary) TypeOf(v Variable) (dwarf.Type, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.DWARF().Type(v.typeAt)
}

func (b *Binary) unitAt(address uint64) (*dwarf.Reader, *dwarf.Entry) {
	if b.DWARF() == nil {
		return nil, nil
	}
	entries := b.DWARF().Reader()
	unit, _ := entries.SeekPC(address) // then there is none
	return entries, unit
}

// Directory is where the code at an address was compiled, or "".
func (b *Binary) Directory(address uint64) (dir string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if _, unit := b.unitAt(address); unit != nil {
		dir, _ = unit.Val(dwarf.AttrCompDir).(string)
	}
	return dir
}

// StructNear looks for a struct only in the unit that has a function, which spares reading a kernel's thousands.
func (b *Binary) StructNear(function, name string) *dwarf.StructType {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	s, _ := b.Named(function)
	entries, unit := b.unitAt(s.Address)
	for unit != nil {
		entry, err := entries.Next()
		if entry == nil || err != nil || entry.Tag == 0 {
			break
		}
		if entry.Tag == dwarf.TagStructType && entry.Val(dwarf.AttrName) == name && entry.Val(dwarf.AttrDeclaration) == nil {
			found, _ := b.DWARF().Type(entry.Offset) // then it is nil
			whole, _ := found.(*dwarf.StructType)
			return whole
		}
		entries.SkipChildren()
	}
	return nil
}

// VariablesAt gives those of the innermost scope first, and the unit's globals last.
func (b *Binary) VariablesAt(address uint64) []Variable {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	entries, unit := b.unitAt(address)
	var locals, globals []Variable
	var frameBase []byte
	for depth := 1; unit != nil && depth > 0; {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			break
		}
		switch entry.Tag {
		case 0:
			depth--
			continue
		case dwarf.TagVariable, dwarf.TagFormalParameter:
			v := Variable{Location: b.location(entry, unit, address), FrameBase: frameBase, IsGlobal: depth == 1}
			v.Name, _ = b.inherited(entry, dwarf.AttrName).(string)
			if v.typeAt, _ = b.inherited(entry, dwarf.AttrType).(dwarf.Offset); v.Name != "" && v.IsGlobal {
				globals = append(globals, v)
			} else if v.Name != "" {
				locals = append(locals, v)
			}
		case dwarf.TagSubprogram, dwarf.TagLexDwarfBlock, dwarf.TagInlinedSubroutine, dwarf.TagNamespace:
			ranges, _ := b.DWARF().Ranges(entry) // then it is not there
			if entry.Children && (entry.Tag == dwarf.TagNamespace || slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })) {
				if depth++; entry.Tag == dwarf.TagSubprogram {
					frameBase, _ = entry.Val(dwarf.AttrFrameBase).([]byte)
				}
				continue
			}
		}
		entries.SkipChildren()
	}
	slices.Reverse(locals)
	return append(locals, globals...)
}

func (b *Binary) inherited(entry *dwarf.Entry, attribute dwarf.Attr) any {
	for _, link := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
		if origin, has := entry.Val(link).(dwarf.Offset); has && entry.Val(attribute) == nil {
			entries := b.DWARF().Reader()
			entries.Seek(origin)
			if other, _ := entries.Next(); other != nil {
				entry = other
			}
		}
	}
	return entry.Val(attribute)
}

func (b *Binary) location(entry, unit *dwarf.Entry, address uint64) (expression []byte) {
	defer func() { _ = recover() }() // delve panics on damaged lists
	var at int64
	lists := b.lists()
	switch value := entry.Val(dwarf.AttrLocation).(type) {
	case []byte:
		return value
	case int64:
		at = value
	case uint64:
		table, _ := unit.Val(dwarf.AttrLoclistsBase).(int64)
		at = table + int64(binary.LittleEndian.Uint32(lists[0][table+4*int64(value):]))
	default:
		return nil
	}
	var reader loclist.Reader = loclist.NewDwarf2Reader(lists[1], 8)
	if len(lists[0]) > 0 {
		reader = loclist.NewDwarf5Reader(lists[0])
	}
	base, _ := unit.Val(dwarf.AttrLowpc).(uint64)
	addresses, _ := unit.Val(dwarf.AttrAddrBase).(int64)
	if found, _ := reader.Find(int(at), 0, base, address, godwarf.ParseAddr(lists[2]).GetSubsection(uint64(addresses))); found != nil {
		return found.Instr
	}
	return nil
}
