package elfimage

import (
	"debug/elf"
	"encoding/binary"
	"slices"
)

// sectionTable is the section headers of a copy. They are for debuggers: the loader does not read them.
type sectionTable struct {
	headers []elf.Section64
	names   []string
	// late has the content of those that are not loaded, and are written last.
	late map[int][]byte
}

func readSectionTable(f *File) sectionTable {
	t := sectionTable{headers: make([]elf.Section64, len(f.Sections)), late: map[int][]byte{}}
	for i, s := range f.Sections {
		t.names = append(t.names, s.Name)
		t.headers[i] = elf.Section64{Type: uint32(s.Type), Flags: uint64(s.Flags), Addr: s.Addr, Off: s.Offset, Size: s.FileSize,
			Link: s.Link, Info: s.Info, Addralign: s.Addralign, Entsize: s.Entsize}
	}
	if len(t.headers) == 0 {
		t.set("", elf.Section64{})
	}
	return t
}

// set replaces or adds a section, and gives its number.
func (t *sectionTable) set(name string, header elf.Section64) int {
	i := slices.Index(t.names, name)
	if i < 0 {
		i, t.names, t.headers = len(t.names), append(t.names, name), append(t.headers, header)
	}
	t.headers[i] = header
	return i
}

// setLate is set for a section that is not loaded.
func (t *sectionTable) setLate(name string, header elf.Section64, content []byte) int {
	i := t.set(name, header)
	t.late[i] = content
	return i
}

// content gives what a section of the original has, or nil.
func (t *sectionTable) content(f *File, name string) (elf.Section64, []byte) {
	i := slices.Index(t.names, name)
	if i < 0 || t.headers[i].Type == uint32(elf.SHT_NOBITS) || t.headers[i].Size == 0 {
		return elf.Section64{}, nil
	}
	return t.headers[i], slices.Clone(f.Data[t.headers[i].Off:][:t.headers[i].Size])
}

func (t *sectionTable) write(content []byte, header *elf.Header64) []byte {
	namesAt, names := t.set(".shstrtab", elf.Section64{Type: uint32(elf.SHT_STRTAB), Addralign: 1}), []byte{0}
	for i, name := range t.names[1:] {
		t.headers[i+1].Name, names = uint32(len(names)), append(append(names, name...), 0)
	}
	t.late[namesAt] = names
	align := func() uint64 {
		content = append(content, make([]byte, -uint(len(content))%8)...)
		return uint64(len(content))
	}
	for i := range t.headers {
		if late, is := t.late[i]; is {
			t.headers[i].Off, t.headers[i].Size = align(), uint64(len(late))
			content = append(content, late...)
		}
	}
	header.Shoff, header.Shnum, header.Shentsize, header.Shstrndx = align(), uint16(len(t.headers)), sectionHeaderSize, uint16(namesAt)
	content, _ = binary.Append(content, order, t.headers) // their size is fixed
	return content
}
