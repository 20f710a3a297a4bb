// Package cfg finds the functions of a linked program, and their control-flow graphs.
//
// Symbols and unwinding tables cut the code into parts. A linear sweep of each tells which addresses the program refers
// to, but is not trusted to tell code from data: only what can be reached from an entry is code. Parts that jump into
// one another are joined into one function, such as a function and its cold part.
//
// A graph may have an edge that is never taken, but must not lack one. A function for which that cannot be made sure
// has a Problem, and no blocks.
package cfg

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/frames"
	"github.com/memward/memward/internal/rewrite/x86"
)

// Program is the analysis of a file.
type Program struct {
	File   *elfimage.File
	Frames []*frames.Frame
	// Parts and Functions are in the order of their addresses.
	Parts     []*Part
	Functions []*Function
	// Stubs has the imports that code calls through a stub, by the stub's address.
	Stubs map[uint64]elfimage.Import

	zydis *x86.Library
	links *elfimage.Links
	// referenced has each address that code or data refers to, in order.
	referenced []uint64
	// endless has the functions that never return.
	endless map[uint64]bool
}

// Part is a range of code: a function, or a piece that the compiler has put apart.
type Part struct {
	elfimage.Range
	Name string
	// IsCold says that it is only entered from the rest of its function.
	IsCold bool
	// Frame and Handlers may be nil.
	Frame    *frames.Frame
	Handlers *frames.Handlers
	// Sweep is its bytes read as instructions from the start. It may include data.
	Sweep []x86.Inst

	// uses says how addresses in it are referred to.
	uses     map[uint64]use
	holders  []uint64
	function *Function
}

// Function is parts that belong together. Hand-written code may have several that are not cold.
type Function struct {
	Parts []*Part
	// Blocks are in the order of their addresses.
	Blocks []Block
	// Doors are the addresses in the original code at which control may arrive from outside, or through a pointer.
	Doors []uint64
	// Slots are the entries of its jump tables.
	Slots []Slot
	// Problem says why it cannot be analysed.
	Problem string

	// reaches has the parts of other functions that it jumps into, and callees what it calls or leaves for.
	reaches []*Part
	callees []uint64
	returns bool
}

// Block is instructions that run one after the other. A call ends one, since it may not return.
type Block struct {
	Part  *Part
	Insts []x86.Inst
	// Successors include a call's landing pad.
	Successors []int32
	// IsRoot says that control may arrive by no edge: at an entry or, since a signal handler may throw, at a landing pad.
	IsRoot, IsPad bool
	// IsTarget says that a jump leads to it.
	IsTarget bool
	// Leaves says that control may go elsewhere than to a successor, and never come back.
	Leaves       bool
	FallsThrough bool
}

// Address is the first instruction's.
func (b *Block) Address() uint64 { return b.Insts[0].Address }

// Last is the last instruction.
func (b *Block) Last() x86.Inst { return b.Insts[len(b.Insts)-1] }

// Slot is an entry of a jump table.
type Slot struct {
	// Offset is its place in the file.
	Offset uint64
	// Base is what an entry of four bytes is added to, or 0 for a whole address.
	Base, Target uint64
}

// Analyse gives the same result for the same file, on any number of threads.
func Analyse(ctx context.Context, file *elfimage.File, zydis *x86.Library) (*Program, error) {
	p := &Program{File: file, zydis: zydis, links: file.Links(), Stubs: map[uint64]elfimage.Import{}, endless: map[uint64]bool{}}
	var err error
	if p.Frames, err = frames.Read(file); err != nil {
		return nil, fmt.Errorf("cannot analyse %s: %w", file.Path, err)
	}
	symbols := file.Functions()
	p.findParts(ctx, symbols)
	p.noteUses(symbols)
	p.findStubs()
	for _, part := range p.Parts {
		part.function = &Function{Parts: []*Part{part}}
		p.Functions = append(p.Functions, part.function)
	}
	for stale := p.Functions; len(stale) > 0 && ctx.Err() == nil; stale = p.revise(stale) {
		p.each(ctx, len(stale), func(d *x86.Decoder, i int) { p.explore(d, stale[i]) })
	}
	return p, ctx.Err()
}

// revise uses what exploring some functions has shown, and gives those that must be explored again.
func (p *Program) revise(explored []*Function) (stale []*Function) {
	ended, joined := map[uint64]bool{}, map[*Function]bool{}
	for _, f := range explored {
		for _, part := range f.Parts {
			if !f.returns && len(f.reaches) == 0 && !part.IsCold && !p.endless[part.Start] {
				p.endless[part.Start], ended[part.Start] = true, true
			}
		}
	}
	for _, f := range explored {
		for _, other := range f.reaches {
			joined[join(f.Parts[0].function, other.function)] = true
		}
	}
	p.Functions = slices.DeleteFunc(p.Functions, func(f *Function) bool { return f.Parts[0].function != f })
	for _, f := range p.Functions {
		if joined[f] {
			slices.SortFunc(f.Parts, func(a, b *Part) int { return cmp.Compare(a.Start, b.Start) })
		}
		if joined[f] || slices.ContainsFunc(f.callees, func(callee uint64) bool { return ended[callee] }) {
			stale = append(stale, f)
		}
	}
	slices.SortFunc(p.Functions, func(a, b *Function) int { return cmp.Compare(a.Parts[0].Start, b.Parts[0].Start) })
	return stale
}

// join gives the parts of the smaller function to the larger.
func join(a, b *Function) *Function {
	if len(a.Parts) < len(b.Parts) {
		a, b = b, a
	}
	if a != b {
		for _, part := range b.Parts {
			part.function = a
		}
		a.Parts = append(a.Parts, b.Parts...)
	}
	return a
}

// each does a job for the numbers below count, in parallel, until the context ends.
func (p *Program) each(ctx context.Context, count int, job func(d *x86.Decoder, i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			d := p.zydis.Decoder()
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				job(d, i)
			}
		})
	}
	workers.Wait()
}

// PartAt gives the part that has an address, or nil.
func (p *Program) PartAt(address uint64) *Part { return partAt(p.Parts, address) }

func partAt(parts []*Part, address uint64) *Part {
	i, _ := slices.BinarySearchFunc(parts, address+1, func(part *Part, end uint64) int { return cmp.Compare(part.End, end) })
	if i < len(parts) && parts[i].Has(address) {
		return parts[i]
	}
	return nil
}

// BlockAt gives the number of the block that starts at an address.
func (f *Function) BlockAt(address uint64) (int, bool) {
	i, end := 0, len(f.Blocks)
	for i < end {
		if middle := (i + end) / 2; f.Blocks[middle].Address() < address {
			i = middle + 1
		} else {
			end = middle
		}
	}
	return i, i < len(f.Blocks) && f.Blocks[i].Address() == address
}

// Function is the one that the part belongs to.
func (part *Part) Function() *Function { return part.function }

// Pointers gives each address that a word of data holds, in no order.
func (p *Program) Pointers() (addresses []uint64) {
	for _, pointer := range p.links.Pointers {
		addresses = append(addresses, pointer.Value)
	}
	return addresses
}

// IsReferenced reports whether code or data refers to an address in a range.
func (p *Program) IsReferenced(r elfimage.Range) bool {
	i, _ := slices.BinarySearch(p.referenced, r.Start)
	return i < len(p.referenced) && p.referenced[i] < r.End
}

// Unplaced is the share of the code that is in no function.
func (p *Program) Unplaced() float64 {
	var all, placed uint64
	for _, code := range p.File.Code {
		all += code.End - code.Start
	}
	for _, part := range p.Parts {
		placed += elfimage.Align(part.End-part.Start, 16)
	}
	return 1 - float64(min(placed, all))/float64(max(all, 1))
}
