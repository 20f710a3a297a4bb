package cover

import (
	"cmp"
	"maps"
	"slices"

	"github.com/memward/memward/internal/symbol"
)

// Lines reads the module's debug information, from the file itself or else from its separate debug file.
func (m *Module) Lines() symbol.LineTable {
	if table := symbol.ReadLineTable(m.File.Path); len(table) > 0 {
		return table
	}
	return symbol.ReadLineTable(m.debugFile())
}

func (m *Module) debugFile() string {
	return symbol.FindDebugFile("", m.File.Path, m.File.File, m.File.ID)
}

// Statements gives those that start in a block.
func (b Block) Statements(table symbol.LineTable) []symbol.Row {
	return table.Statements(b.Address, b.Address+uint64(b.Size))
}

// SourceFile is the coverage of a file's lines. Those of unknown functions are left out.
type SourceFile struct {
	Path string
	// Lines counts, for each line, the blocks in which a statement of it starts.
	Lines map[int]Ratio
	// Functions are those that start in it.
	Functions []SourceFunction
}

// SourceFunction is a function with its first line.
type SourceFunction struct {
	*Function
	Line int
}

// Ratio counts the lines of which anything has run.
func (s *SourceFile) Ratio() Ratio {
	r := Ratio{All: len(s.Lines)}
	for _, line := range s.Lines {
		r.Covered += min(line.Covered, 1)
	}
	return r
}

// Sources gives the files that have code in the module, by path.
func (c *Coverage) Sources(table symbol.LineTable) []*SourceFile {
	files := map[string]*SourceFile{}
	for i := range c.Functions {
		f := &c.Functions[i]
		if c.WhyUnknown(f) != "" {
			continue
		}
		for at, block := range f.Blocks {
			counted := map[symbol.Row]bool{}
			for _, row := range c.Blocks[block].Statements(table) {
				if files[row.File] == nil {
					files[row.File] = &SourceFile{Path: row.File, Lines: map[int]Ratio{}}
				}
				file := files[row.File]
				if at == 0 && len(counted) == 0 {
					file.Functions = append(file.Functions, SourceFunction{f, row.Line})
				}
				if row.Address = 0; counted[row] {
					continue
				}
				line := file.Lines[row.Line]
				if line.All++; c.Statuses[block] == Covered {
					line.Covered++
				}
				file.Lines[row.Line], counted[row] = line, true
			}
		}
	}
	return slices.SortedFunc(maps.Values(files), func(a, b *SourceFile) int { return cmp.Compare(a.Path, b.Path) })
}
