package llvm

import (
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// debugReader reads a module's debug information, as far as it is asked for.
type debugReader struct {
	*Library
	context ref
	out     *ir.Module
	// Expressions are unique, so these two are recognised by their address.
	emptyExpression, derefExpression ref
	// directory is where the compiler ran.
	directory string
	locations map[ref]ir.Pos
	// files maps scopes and file nodes to their index in out.Files.
	files map[ref]int32
	paths map[string]int32
	types map[ref]ir.TypeID
}

func newDebugReader(l *Library, context, module ref, out *ir.Module) *debugReader {
	d := &debugReader{
		Library:   l,
		context:   context,
		out:       out,
		locations: map[ref]ir.Pos{0: {}},
		files:     map[ref]int32{0: 0},
		paths:     map[string]int32{},
		types:     map[ref]ir.TypeID{0: 0},
	}
	out.Files, out.Types = []ir.File{{}}, []ir.Type{{}}

	d.emptyExpression, d.derefExpression = l.simpleExpressions(module)

	if units := l.namedMetadata(module, "llvm.dbg.cu"); len(units) > 0 {
		file := l.DIScopeGetFile.call(l.ValueAsMetadata.call(units[0]))
		d.directory = l.DIFileGetDirectory.text(file)
		out.Source = d.path(file)
	} else {
		out.Source = absolute(l.GetSourceFileName.text(module))
	}
	return d
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func (d *debugReader) path(file ref) string {
	path := d.DIFileGetFilename.text(file)
	if !filepath.IsAbs(path) {
		directory := d.DIFileGetDirectory.text(file)
		if directory == "" {
			directory = d.directory
		}
		path = filepath.Join(directory, path)
	}
	return absolute(path)
}

// isSystemHeader goes by the path, since debug information does not say.
func isSystemHeader(path string) bool {
	for _, inside := range [...]string{"/usr/include/", "/usr/local/include/", "/include/c++/", "/lib/clang/", "/lib64/clang/", "/lib/gcc/", "/lib/gcc-cross/"} {
		if strings.Contains(path, inside) {
			return true
		}
	}
	if strings.HasPrefix(path, "/usr/lib/") || strings.HasPrefix(path, "/usr/lib64/") {
		return true
	}
	// A cross compiler's headers are in TRIPLE/include or sysroot/include.
	before, _, found := strings.Cut(path, "/include/")
	root := filepath.Base(before)
	if !found || !strings.Contains(root, "-") {
		return found && root == "sysroot"
	}
	for _, ending := range [...]string{"-linux-gnu", "-linux-musl", "-linux-uclibc", "eabi", "eabihf", "-unknown-elf", "-none-elf", "-mingw32", "-sysroot"} {
		if strings.HasSuffix(root, ending) {
			return true
		}
	}
	return false
}

// file returns the index of the file that a scope is in. A file is a scope too.
func (d *debugReader) file(scope ref) int32 {
	index, known := d.files[scope]
	if known {
		return index
	}
	if file := d.DIScopeGetFile.call(scope); file != scope {
		index = d.file(file)
	} else {
		index = d.intern(d.path(file))
	}
	d.files[scope] = index
	return index
}

func (d *debugReader) intern(path string) int32 {
	index, known := d.paths[path]
	if !known {
		index = int32(len(d.out.Files))
		d.paths[path] = index
		d.out.Files = append(d.out.Files, ir.File{Path: path, System: path != d.out.Source && isSystemHeader(path)})
	}
	return index
}

// pos gives no place for line 0, which marks what the compiler made.
func (d *debugReader) pos(scope ref, line, column int) ir.Pos {
	if line == 0 {
		return ir.Pos{}
	}
	return ir.Pos{File: d.file(scope), Line: int32(line), Column: int32(column)}
}

func (d *debugReader) location(node ref) ir.Pos {
	pos, known := d.locations[node]
	if !known {
		pos = d.pos(d.DILocationGetScope.call(node), d.DILocationGetLine.number(node), d.DILocationGetColumn.number(node))
		d.locations[node] = pos
	}
	return pos
}

func (d *debugReader) subprogram(node ref) (name string, pos ir.Pos) {
	return d.operandText(node, subprogramNameOperand), d.pos(node, d.DISubprogramGetLine.number(node), 0)
}

func (d *debugReader) variable(node ref) ir.Variable {
	return ir.Variable{
		Name: d.operandText(node, variableNameOperand),
		Type: d.typeID(d.operandNode(node, variableTypeOperand)),
		Pos:  d.pos(d.DIVariableGetFile.call(node), d.DIVariableGetLine.number(node), 0),
	}
}

// operandValue returns a node's operand as a value, or 0.
func (d *debugReader) operandValue(node ref, i int) ref {
	return d.operand(d.MetadataAsValue.call(d.context, node), i)
}

func (d *debugReader) operandNode(node ref, i int) ref {
	if value := d.operandValue(node, i); value != 0 {
		return d.ValueAsMetadata.call(value)
	}
	return 0
}

func (d *debugReader) operandText(node ref, i int) string {
	if value := d.operandValue(node, i); value != 0 {
		return d.GetMDString.text(value)
	}
	return ""
}
