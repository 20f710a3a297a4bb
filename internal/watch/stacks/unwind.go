package stacks

import (
	"encoding/binary"
	"hash/maphash"
	"maps"
	"os"
	"slices"
	"sort"

	"github.com/memward/memward/internal/symbol"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/process"
)

const (
	mostModules = 900
	mostStacks  = 1 << 13
	// allocatorCalls is how deep in a stack the allocator's outermost function may be.
	allocatorCalls = 10
)

// Catalogue has the modules and stacks of all processes. It is for one goroutine.
type Catalogue struct {
	// A file that is not a module has nil.
	modules map[process.FileID]*Module
	// replaced were overwritten in place.
	replaced []*Module
	stacks   map[uint64]*event.Stack
	seed     maphash.Seed
	frames   []event.Frame
}

// NewCatalogue has to be closed once no more lines are looked up.
func NewCatalogue() *Catalogue {
	return &Catalogue{modules: map[process.FileID]*Module{}, stacks: map[uint64]*event.Stack{}, seed: maphash.MakeSeed()}
}

// Close releases the files.
func (c *Catalogue) Close() {
	for _, m := range slices.AppendSeq(c.replaced, maps.Values(c.modules)) {
		if m != nil {
			m.Close()
		}
	}
}

// IsFull reports whether it takes no more modules.
func (c *Catalogue) IsFull() bool { return len(c.modules)+len(c.replaced) >= mostModules }

// Trim drops the tables of the modules that no process has now. Their files stay open, for the lines of a verdict.
func (c *Catalogue) Trim(inUse []Code) {
	isUsed := map[*Module]bool{}
	for _, code := range inUse {
		for _, p := range code {
			isUsed[p.module] = true
		}
	}
	for _, m := range slices.AppendSeq(slices.Clip(c.replaced), maps.Values(c.modules)) {
		if m != nil && !isUsed[m] {
			m.unwinder = nil
		}
	}
}

// Add takes over a file that no process has mapped yet.
func (c *Catalogue) Add(file *os.File) (*Module, error) {
	id, err := process.IdentifyFile(file)
	if err != nil {
		return nil, err
	}
	c.modules[id], err = NewModule(file, file.Name())
	return c.modules[id], err
}

// Code is where a process has its modules, in the order of their addresses.
type Code []placed

type placed struct {
	start, end, bias uint64
	module           *Module
}

// Read opens the modules that are new.
func (c *Catalogue) Read(id process.ID, mappings []process.Mapping) (code Code) {
	for _, mapping := range mappings {
		if m := c.modules[mapping.File]; m != nil && mapping.IsCode() && m.wasOverwritten() {
			c.replaced = append(c.replaced, m)
			delete(c.modules, mapping.File)
		}
		if _, isKnown := c.modules[mapping.File]; mapping.IsCode() && !isKnown && !c.IsFull() {
			if file, err := id.OpenMapped(mapping); err == nil {
				c.modules[mapping.File], _ = NewModule(file, mapping.Path) // its code then has no frames
			}
			if m := c.modules[mapping.File]; m != nil && id.Namespace("mnt") != process.Self().Namespace("mnt") {
				m.Root = id.Path("root")
			}
		}
		if m := c.modules[mapping.File]; m != nil && mapping.IsCode() {
			code = append(code, placed{mapping.Start, mapping.End, m.bias(mapping), m})
		}
	}
	return code
}

// Modules lists each once.
func (code Code) Modules() (modules []*Module) {
	for _, p := range code {
		if !slices.Contains(modules, p.module) {
			modules = append(modules, p.module)
		}
	}
	return modules
}

// Unwind follows a stack's calls. isWhole is false if it met an address that is in no known module.
func (c *Catalogue) Unwind(code Code, copied preload.Stack) (stack *event.Stack, isWhole bool) {
	read := func(address uint64) (uint64, bool) {
		if at := address - copied.SP; at < uint64(len(copied.Bytes)) && at+8 <= uint64(len(copied.Bytes)) {
			return binary.LittleEndian.Uint64(copied.Bytes[at:]), true
		}
		return 0, false
	}
	c.frames = c.frames[:0]
	for r, goesOn, depth := (symbol.Registers{IP: copied.IP, SP: copied.SP, BP: copied.BP}), true, 0; goesOn && len(c.frames) < event.MostCalls; depth++ {
		i := sort.Search(len(code), func(i int) bool { return code[i].end > r.IP })
		if i == len(code) || code[i].start > r.IP {
			return c.intern(c.frames), false
		}
		// A return address may be the first of another line, or of another function.
		m, address := code[i].module, r.IP-code[i].bias-1
		if depth == 0 && (m.IsRuntime || slices.ContainsFunc(m.Probes, func(p Probe) bool { return p.Offset == m.offsetOf(address+1) })) {
			address++
		}
		if c.frames = append(c.frames, event.Frame{Module: &m.Module, Offset: address}); depth < allocatorCalls && m.isAllocator(address) {
			c.frames = c.frames[:0]
		}
		if m.unwinder == nil {
			m.unwinder = symbol.NewUnwinder(m.elf)
		}
		r, goesOn = m.unwinder.Caller(address, r, read)
	}
	return c.intern(c.frames), true
}

func (c *Catalogue) intern(frames []event.Frame) *event.Stack {
	var digest maphash.Hash
	digest.SetSeed(c.seed)
	for _, frame := range frames {
		maphash.WriteComparable(&digest, frame)
	}
	key := digest.Sum64()
	if c.stacks[key] == nil {
		if len(c.stacks) >= mostStacks {
			clear(c.stacks)
		}
		c.stacks[key] = event.NewStack(slices.Clone(frames))
	}
	return c.stacks[key]
}
