package ir

import "strings"

// Module is one translation unit.
type Module struct {
	// Source is the absolute path of the unit's main file.
	Source      string
	Triple      string
	PointerSize int64
	WideSize    int64 // sizeof(wchar_t)
	// Files is indexed by Pos.File. Entry 0 stands for no file.
	Files []File
	// Types is indexed by TypeID. Entry 0 stands for void or no type.
	Types     []Type
	Globals   []*Global
	Functions []*Function
	// Aliases matter only to Link: the module's own code mentions their targets.
	Aliases []Alias
}

// Alias is another name under which other units see a definition.
type Alias struct {
	Name    string
	Linkage Linkage
	Target  Value // a FunctionAddress, or a GlobalAddress with no offset
}

// File is a source file or header.
type File struct {
	Path string // absolute
	// System marks the headers of the compiler and of installed libraries.
	System bool
}

// Pos is a place in the source. The zero value is no place.
type Pos struct {
	File, Line, Column int32
}

// Linkage says which other units see a symbol.
type Linkage uint8

// The linkages.
const (
	Declared Linkage = iota // defined elsewhere
	Private                 // static
	Exported
	Weak // weak, common, inline or a template: a strong definition wins, else any copy serves
)

// Global is a variable or constant with static storage.
type Global struct {
	Name string
	// SourceName is empty for what the compiler made, such as string literals.
	SourceName string
	Linkage    Linkage
	Constant   bool
	Size       int64
	Type       TypeID
	Pos        Pos
	// Bytes is the initial content. It may be shorter than Size: the rest is zero.
	Bytes []byte
	// Addresses are the places, in rising order, whose initial content is not in Bytes.
	Addresses []InitialAddress
}

// IsVirtualTable reports whether the global holds the virtual functions of a C++ class.
func (g *Global) IsVirtualTable() bool { return strings.HasPrefix(g.Name, "_ZTV") }

// InitialAddress is a pointer-sized part of an initialiser.
type InitialAddress struct {
	Offset int64
	Value  Value // GlobalAddress, FunctionAddress or Opaque
	// Member is the innermost struct member at Offset, or nil.
	Member *Member
}

// Function is a definition, or a declaration when it has no blocks.
type Function struct {
	Name string
	// SourceName is the name for people: in C++ qualified, and without
	// parameters or template arguments.
	SourceName string
	Linkage    Linkage
	Pos        Pos
	Params     []Param
	Result     Shape
	Variadic   bool
	NoReturn   bool
	NoUnwind   bool
	// Instrs holds every block's instructions. An instruction's index is its id.
	Instrs []Instr
	// Blocks starts with the entry block.
	Blocks []Block
}

// Param is a formal parameter.
type Param struct {
	Name  string
	Shape Shape
	Type  TypeID
	// ByValue is the size of the struct that the callee gets a copy of (byval), or 0.
	ByValue int64
	// Result marks the pointer to the caller's space for a returned struct (sret).
	Result bool
}

// Block is the basic block Instrs[First:End].
type Block struct {
	First, End int32
	// Succs follows the terminator and may repeat a block. Preds rises and does not.
	Succs, Preds []int32
}

// Defined reports whether the function has a body.
func (f *Function) Defined() bool { return len(f.Blocks) > 0 }

// CalledAs is SourceName without the prefix under which glibc's headers send a call to a newer version.
func (f *Function) CalledAs() string {
	return strings.TrimPrefix(strings.TrimPrefix(f.SourceName, "__isoc99_"), "__isoc23_")
}

// Successors is the function's graph of blocks.
func (f *Function) Successors() [][]int32 {
	successors := make([][]int32, len(f.Blocks))
	for i, block := range f.Blocks {
		successors[i] = block.Succs
	}
	return successors
}

// FillPreds derives the blocks' predecessors from their successors, for code that makes a function.
func (f *Function) FillPreds() {
	for from := range int32(len(f.Blocks)) {
		for _, to := range f.Blocks[from].Succs {
			if b := &f.Blocks[to]; len(b.Preds) == 0 || b.Preds[len(b.Preds)-1] != from {
				b.Preds = append(b.Preds, from)
			}
		}
	}
}
