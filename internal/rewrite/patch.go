package rewrite

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/frames"
	"github.com/memward/memward/internal/rewrite/probe"
	"github.com/memward/memward/internal/rewrite/x86"
)

// Options says what the probes are to tell.
type Options struct {
	Policy probe.Policy
	// Counts has them count, modulo 256, wherever the flags allow.
	Counts bool
}

// Patched is a file with probes.
type Patched struct {
	Content []byte
	// Probes has the address of each probe's block.
	Probes []uint64

	plan *Plan
	// trampolines are in the order of their parts.
	trampolines []*trampoline
	copyOf      map[*cfg.Part]*trampoline
}

// Patch makes a copy of the file with probes.
func (plan *Plan) Patch(options Options) (*Patched, error) {
	file := plan.File
	if file.IsStatic() {
		return nil, fmt.Errorf("%s is linked statically, and so cannot load the runtime that saves its coverage\n  Use a build that is linked dynamically", file.Path)
	}
	p := &Patched{plan: plan, copyOf: map[*cfg.Part]*trampoline{}}
	if p.build(options); len(p.Probes) == 0 {
		return nil, fmt.Errorf("%s has no function that can be patched\n  Functions are found by symbols and .eh_frame. Use a build that has either", file.Path)
	}
	out := file.Extend()
	area := out.AddSection(".memward.probes", elf.PF_R|elf.PF_W, probe.Area{ID: file.ID, Policy: options.Policy, Addresses: p.Probes}.Encode())
	out.Describe(probe.SegmentType, area)
	out.AddSection(".memward.text", elf.PF_R|elf.PF_X, p.emit(out.Next(elf.PF_R|elf.PF_X), area.Start+probe.CountersAt))
	p.redirect(out.Content())
	p.addUnwinding(out)
	out.NameCopies(p.copies())
	var err error
	p.Content, err = out.Finish()
	return p, err
}

// parallel does a job for each number below count.
func parallel(count int, job func(i int)) {
	var group errgroup.Group
	const batch = 64
	group.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < count; first += batch {
		group.Go(func() error {
			for i := first; i < min(first+batch, count); i++ {
				job(i)
			}
			return nil
		})
	}
	_ = group.Wait() // no job fails
}

// build lays out a trampoline for each part that has blocks, and numbers the probes.
func (p *Patched) build(options Options) {
	for _, part := range p.plan.Parts {
		p.copyOf[part] = &trampoline{part: part}
	}
	for _, stub := range slices.Sorted(maps.Keys(p.plan.Stubs)) {
		imported := p.plan.Stubs[stub]
		if t := p.copyOf[p.plan.PartAt(imported.Own)]; t != nil && t.part.Start == imported.Own {
			t.stub, t.slot = stub, imported.Slot
		}
	}
	parallel(len(p.plan.Functions), func(i int) {
		if f := p.plan.Functions[i]; f.Problem == "" {
			arrange(p.plan.File, f, options, p.copyOf)
		}
	})
	for _, part := range p.plan.Parts {
		if t := p.copyOf[part]; len(t.pieces) == 0 {
			delete(p.copyOf, part)
		} else {
			t.firstProbe = len(p.Probes)
			p.trampolines, p.Probes = append(p.trampolines, t), append(p.Probes, t.probed...)
		}
	}
}

func (p *Patched) emit(start, counters uint64) []byte {
	end := start
	for _, t := range p.trampolines {
		t.start = elfimage.Align(end, alignment)
		end = t.start + uint64(t.size)
	}
	code := bytes.Repeat([]byte{x86.Filler}, int(end-start))
	parallel(len(p.trampolines), func(i int) {
		t := p.trampolines[i]
		t.emit(p.plan.File, code[t.start-start:][:t.size:t.size], counters, p.resolve)
	})
	return code
}

// resolve gives the copy of the instruction at an address, or the address itself if it has none.
func (p *Patched) resolve(address uint64) uint64 {
	if t := p.copyOf[p.plan.PartAt(address)]; t != nil {
		if i, exists := t.label(address); exists {
			return t.start + uint64(t.pieces[i].offset)
		}
	}
	if t := p.copyOf[p.plan.PartAt(p.plan.Stubs[address].Own)]; t != nil && t.stub == address {
		return t.start
	}
	return address
}

// redirect writes the detours, and points the jump tables at the copies.
func (p *Patched) redirect(content []byte) {
	for _, d := range p.plan.detours {
		d.write(p.plan.File, content, p.resolve(d.at))
	}
	for _, f := range p.plan.Functions {
		for _, slot := range f.Slots {
			if slot.Base == 0 {
				binary.LittleEndian.PutUint64(content[slot.Offset:], p.resolve(slot.Target))
			} else {
				binary.LittleEndian.PutUint32(content[slot.Offset:], uint32(p.resolve(slot.Target)-slot.Base))
			}
		}
	}
}

func (p *Patched) addUnwinding(out *elfimage.Extension) {
	var copies []frames.Copy
	for _, t := range p.trampolines {
		if t.part.Frame != nil {
			copies = append(copies, frames.Copy{Frame: t.part.Frame, Handlers: t.part.Handlers, Moved: t.moved})
		}
	}
	tables := frames.Write(out.Next(elf.PF_R), p.plan.Frames, copies)
	out.AddSection(".memward.except", elf.PF_R, tables.Handlers)
	out.AddSection(".eh_frame", elf.PF_R, tables.Frames)
	out.Describe(elf.PT_GNU_EH_FRAME, out.AddSection(".eh_frame_hdr", elf.PF_R, tables.Index))
}

func (p *Patched) copies() (copies []elfimage.Copy) {
	for _, t := range p.trampolines {
		if t.part.Name != "" {
			copies = append(copies, elfimage.Copy{Name: t.part.Name, Of: t.part.Start, Range: elfimage.Range{Start: t.entry(), End: t.start + uint64(t.size)}})
		}
	}
	return copies
}

// File is the original.
func (p *Patched) File() *elfimage.File { return p.plan.File }

// Original gives the address in the original file that one in the patched file stands for.
func (p *Patched) Original(address uint64) uint64 {
	i := sort.Search(len(p.trampolines), func(i int) bool { return p.trampolines[i].start > address }) - 1
	if i < 0 || address >= p.trampolines[i].start+uint64(p.trampolines[i].size) {
		return address
	}
	return p.trampolines[i].original(address)
}
