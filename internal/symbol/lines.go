package symbol

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/finding"
)

// Row says where the code from an address up to the next row's comes from.
type Row struct {
	Address uint64
	File    string
	Line    int
	column  int32
	// isStatement is false for a stray instruction that the compiler has moved away from its line.
	isStatement bool
}

// LineTable is a module's rows, in order.
type LineTable []Row

// Statements gives the rows in a range of addresses at which a statement starts, or goes on.
func (t LineTable) Statements(start, end uint64) (rows []Row) {
	at := t.firstFrom(start)
	if at > 0 && (at == len(t) || t[at].Address > start) {
		at--
	}
	for ; at < len(t) && t[at].Address < end; at++ {
		if t[at].isStatement && t[at].Line != 0 {
			rows = append(rows, t[at])
		}
	}
	return rows
}

func (t LineTable) firstFrom(address uint64) int {
	at, _ := slices.BinarySearchFunc(t, address, func(r Row, address uint64) int { return cmp.Compare(r.Address, address) })
	return at
}

// Lines gives the file, line and column of each address of a module. For many addresses it is far quicker than a [Symbolizer].
// What the module's debug information does not tell is left empty.
func Lines(module string, addresses []uint32) []finding.Location {
	rows, places := ReadLineTable(module), make([]finding.Location, len(addresses))
	for i, address := range addresses {
		// Code that the compiler made up has line 0, and belongs with what follows.
		at := rows.firstFrom(uint64(address)+1) - 1
		for at >= 0 && at+1 < len(rows) && rows[at].File != "" && rows[at].Line == 0 {
			at++
		}
		if at >= 0 {
			places[i] = finding.Location{File: rows[at].File, Line: rows[at].Line, Column: int(rows[at].column)}
		}
	}
	return places
}

// ReadLineTable is empty for a module without debug information.
func ReadLineTable(module string) (rows LineTable) {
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
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(min(len(a.File), 1), min(len(b.File), 1)))
	})
	return rows
}

func appendRows(rows []Row, lines *dwarf.LineReader, dir string) []Row {
	paths := map[*dwarf.LineFile]string{}
	// The linker leaves the rows of code that it has dropped, from address 0 on.
	isFirst, isDropped := true, false
	for entry := (dwarf.LineEntry{}); lines.Next(&entry) == nil; isFirst = entry.EndSequence {
		if isFirst {
			isDropped = entry.Address == 0
		}
		if isDropped {
			continue
		}
		if entry.EndSequence || entry.File == nil {
			rows = append(rows, Row{Address: entry.Address})
			continue
		}
		if paths[entry.File] == "" {
			if paths[entry.File] = filepath.Clean(entry.File.Name); !filepath.IsAbs(entry.File.Name) {
				paths[entry.File] = filepath.Join(dir, entry.File.Name)
			}
		}
		rows = append(rows, Row{entry.Address, paths[entry.File], entry.Line, int32(entry.Column), entry.IsStmt})
	}
	return rows
}
