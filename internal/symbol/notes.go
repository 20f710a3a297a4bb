package symbol

import (
	"debug/elf"
	"encoding/binary"
	"io"
)

// Notes gives the contents of a module's notes of one owner and type.
func Notes(module *elf.File, owner string, kind uint32) (found [][]byte) {
	for _, section := range module.Sections {
		if section.Type == elf.SHT_NOTE {
			data, _ := io.ReadAll(io.LimitReader(section.Open(), 1<<24)) // what cannot be read has none
			found = append(found, ParseNotes(data, owner, kind)...)
		}
	}
	return found
}

// ParseNotes does the same for the bytes of a section or a segment.
func ParseNotes(data []byte, owner string, kind uint32) (found [][]byte) {
	const headerSize = 12
	padded := func(size uint64) uint64 { return (size + 3) &^ 3 }
	for len(data) >= headerSize {
		nameSize, size := uint64(binary.LittleEndian.Uint32(data)), uint64(binary.LittleEndian.Uint32(data[4:]))
		start := headerSize + padded(nameSize)
		if start+size > uint64(len(data)) {
			break
		}
		if binary.LittleEndian.Uint32(data[8:]) == kind && string(data[headerSize:][:nameSize]) == owner+"\x00" {
			found = append(found, data[start:][:size])
		}
		data = data[min(start+padded(size), uint64(len(data))):]
	}
	return found
}

// BuildID is nil if the module has none.
func BuildID(module *elf.File) []byte {
	const buildIDNote = 3
	if ids := Notes(module, "GNU", buildIDNote); ids != nil {
		return ids[0]
	}
	return nil
}
