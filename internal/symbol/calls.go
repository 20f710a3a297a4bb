package symbol

import (
	"debug/dwarf"
	"debug/elf"
	"path/filepath"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"github.com/memward/memward/internal/finding"
)

// Names gives the function at each address, by the symbols of some files of one build. It is empty where none has one.
func Names(files []*elf.File, addresses []uint64) []string {
	names := make([]string, len(addresses))
	for _, file := range files {
		all, _ := file.Symbols() // a stripped file has none
		exported, _ := file.DynamicSymbols()
		for _, s := range append(exported, all...) {
			for i, address := range addresses {
				if address-s.Value < s.Size && names[i] == "" && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
					names[i] = demangle.Filter(s.Name, demangle.NoParams, demangle.NoClones)
				}
			}
		}
	}
	return names
}

// Calls gives the source of an address: the calls that are inlined there, innermost first, then the function that holds
// them, which is left without a name. Unlike a [Symbolizer], it needs no other program.
func Calls(data *dwarf.Data, address uint64) (calls []finding.Location) {
	entries := data.Reader()
	unit, err := entries.SeekPC(address)
	if err != nil {
		return nil
	}
	lines, err := data.LineReader(unit)
	if lines == nil || err != nil {
		return nil
	}
	row, found := rowAt(lines, address)
	if !found {
		return nil
	}
	dir, _ := unit.Val(dwarf.AttrCompDir).(string)
	place := func(file *dwarf.LineFile, line, column int) finding.Location {
		if file == nil {
			return finding.Location{}
		}
		if filepath.IsAbs(file.Name) || !filepath.IsAbs(dir) {
			return finding.Location{File: filepath.Clean(file.Name), Line: line, Column: column}
		}
		return finding.Location{File: filepath.Join(dir, file.Name), Line: line, Column: column}
	}
	here, files := place(row.File, row.Line, row.Column), lines.Files()
	for _, inlined := range slices.Backward(inlinedAt(data, entries, address)) {
		number := func(attribute dwarf.Attr) int {
			n, _ := inlined.Val(attribute).(int64)
			return int(n)
		}
		here.Function = nameOf(data, inlined)
		if calls, here = append(calls, here), (finding.Location{}); uint(number(dwarf.AttrCallFile)) < uint(len(files)) {
			here = place(files[number(dwarf.AttrCallFile)], number(dwarf.AttrCallLine), number(dwarf.AttrCallColumn))
		}
	}
	return append(calls, here)
}

// rowAt reads the whole unit. SeekPC would take its sequences to be in order, and Files is whole only at the end.
func rowAt(lines *dwarf.LineReader, address uint64) (found dwarf.LineEntry, exists bool) {
	previous := dwarf.LineEntry{EndSequence: true}
	for row := (dwarf.LineEntry{}); lines.Next(&row) == nil; previous = row {
		if !previous.EndSequence && previous.Address <= address && address < row.Address {
			found, exists = previous, true
		}
	}
	return found, exists
}

// inlinedAt goes through the rest of a unit, and gives the outermost first.
func inlinedAt(data *dwarf.Data, entries *dwarf.Reader, address uint64) (chain []*dwarf.Entry) {
	for {
		entry, err := entries.Next()
		if entry == nil || err != nil || entry.Tag == dwarf.TagCompileUnit || entry.Tag == dwarf.TagPartialUnit {
			return chain
		}
		if entry.Tag == dwarf.TagInlinedSubroutine {
			ranges, _ := data.Ranges(entry) // then it is not there
			if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
				chain = append(chain, entry)
			}
		}
	}
}

// nameOf is empty where dwz has moved the name to another file.
func nameOf(data *dwarf.Data, entry *dwarf.Entry) (name string) {
	const mostSteps = 4
	for range mostSteps {
		if linked, has := entry.Val(dwarf.AttrLinkageName).(string); has {
			return demangle.Filter(linked, demangle.NoParams)
		}
		if own, has := entry.Val(dwarf.AttrName).(string); has {
			name = own
		}
		origin, has := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !has {
			if origin, has = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !has {
				break
			}
		}
		entries := data.Reader()
		entries.Seek(origin)
		if entry, _ = entries.Next(); entry == nil {
			break
		}
	}
	return name
}
