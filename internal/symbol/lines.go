package symbol

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/finding"
)

// row says where the code from an address up to the next row's comes from.
type row struct {
	address uint64
	file    string
	line    int
}

// Lines gives the file and line of each address of a module. For many addresses it is far quicker than a [Symbolizer].
// What the module's debug information does not tell is left empty.
func Lines(module string, addresses []uint32) []finding.Location {
	rows, places := lineTable(module), make([]finding.Location, len(addresses))
	for i, address := range addresses {
		after, _ := slices.BinarySearchFunc(rows, uint64(address)+1, func(r row, address uint64) int { return cmp.Compare(r.address, address) })
		// Code that the compiler made up has line 0, and belongs with what follows.
		at := after - 1
		for at >= 0 && at+1 < len(rows) && rows[at].file != "" && rows[at].line == 0 {
			at++
		}
		if at >= 0 {
			places[i] = finding.Location{File: rows[at].file, Line: rows[at].line}
		}
	}
	return places
}

func lineTable(module string) (rows []row) {
	file, err := elf.Open(module)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil || err != nil {
			break
		}
		if lines, err := data.LineReader(unit); lines != nil && err == nil {
			dir, _ := unit.Val(dwarf.AttrCompDir).(string)
			rows = appendRows(rows, lines, dir)
		}
	}
	// Where one sequence ends and another starts, the start comes last and so counts.
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(min(len(a.file), 1), min(len(b.file), 1)))
	})
	return rows
}

func appendRows(rows []row, lines *dwarf.LineReader, dir string) []row {
	paths := map[*dwarf.LineFile]string{}
	for entry := (dwarf.LineEntry{}); lines.Next(&entry) == nil; {
		if entry.EndSequence || entry.File == nil {
			rows = append(rows, row{address: entry.Address})
			continue
		}
		if paths[entry.File] == "" {
			if paths[entry.File] = filepath.Clean(entry.File.Name); !filepath.IsAbs(entry.File.Name) {
				paths[entry.File] = filepath.Join(dir, entry.File.Name)
			}
		}
		rows = append(rows, row{entry.Address, paths[entry.File], entry.Line})
	}
	return rows
}
