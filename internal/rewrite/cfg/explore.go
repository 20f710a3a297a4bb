package cfg

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/rewrite/x86"
)

// step is an instruction that has been reached.
type step struct {
	x86.Inst
	part *Part
	// previous is the step that runs on into this one, and from has those that jump here.
	previous int32
	from     []int32
	// to has the steps that this one jumps to.
	to                            []int32
	isRoot, isPad, leaves, runsOn bool
	operation                     *x86.Operation
}

// explorer follows the paths through one function.
type explorer struct {
	*Program
	decoder  *x86.Decoder
	function *Function
	steps    []step
	stepAt   map[uint64]int32
	// followed counts the steps whose successors have been reached.
	followed int
	// jumps are the indirect ones, and edges those found for them.
	jumps  []int32
	edges  map[[2]int32]bool
	tables map[table][]Slot
	// budget is what is left for walks backwards.
	budget int
}

func (p *Program) explore(d *x86.Decoder, f *Function) {
	*f = Function{Parts: f.Parts}
	size := 0
	for _, part := range f.Parts {
		size += len(part.Sweep)
	}
	e := &explorer{Program: p, decoder: d, function: f, steps: make([]step, 0, size), stepAt: make(map[uint64]int32, size), budget: 400*size + 1<<20}
	for _, part := range f.Parts {
		e.enter(part)
	}
	if len(e.steps) == 0 {
		f.Problem = "it is a piece of a function, and no path to it is known"
	}
	e.follow()
	e.resolveJumps()
	e.openTakenAddresses()
	e.refuseTakenOrphans()
	if f.Problem == "" {
		e.makeBlocks()
	}
	if f.Problem != "" {
		e.giveUp()
	}
	slices.Sort(f.Doors)
	f.Doors = slices.Compact(f.Doors)
}

func (e *explorer) fail(format string, address uint64) {
	if e.function.Problem == "" {
		e.function.Problem = fmt.Sprintf(format, address)
	}
}

// giveUp joins the function to all that its sweep may jump into, so that no part of it is patched.
func (e *explorer) giveUp() {
	f := e.function
	f.Blocks, f.Doors, f.Slots, f.returns = nil, nil, nil, true
	for _, part := range f.Parts {
		for _, in := range part.Sweep {
			if other := e.PartAt(in.Target); (in.Flow == x86.Jump || in.Flow == x86.Branch) && other != nil && !other.isEntry(in.Target) && other.isInstruction(in.Target) {
				e.claim(other)
			}
		}
	}
}

func (e *explorer) claim(other *Part) {
	if f := e.function; other.function != f && !slices.Contains(f.reaches, other) {
		f.reaches = append(f.reaches, other)
	}
}

func (part *Part) isEntry(address uint64) bool {
	return address == part.Start && !part.IsCold || part.uses[address]&entered != 0
}

func (part *Part) isInstruction(address uint64) bool {
	in, found := part.swept(address)
	return found && in.Flow != x86.Invalid
}

// enter reaches a part's entries and landing pads.
func (e *explorer) enter(part *Part) {
	if part.isEntry(part.Start) {
		e.openDoor(part, part.Start)
	}
	for _, address := range slices.Sorted(maps.Keys(part.uses)) {
		if part.uses[address]&entered != 0 {
			e.openDoor(part, address)
		}
	}
	for _, address := range e.links.InCode {
		if part.Has(address) {
			e.fail("the loader writes to its code at %#x", address)
		}
	}
	if part.Frame == nil {
		if strings.HasPrefix(part.Name, "Builtins_") {
			e.fail("V8 copies its code at %#x to another address", part.Start)
		}
		return
	}
	var err error
	if part.Handlers, err = part.Frame.Handlers(e.File); err != nil || !part.Frame.CanMove() {
		e.fail("the unwinding tables for %#x cannot be rewritten", part.Start)
	} else if part.Handlers != nil {
		for _, site := range part.Handlers.Sites {
			if site.Pad != 0 {
				pad := &e.steps[e.reach(part, site.Pad)]
				pad.isRoot, pad.isPad = true, true
			}
		}
	}
}

func (e *explorer) openDoor(part *Part, address uint64) {
	door := e.reach(part, address)
	e.steps[door].isRoot = true
	e.function.Doors = append(e.function.Doors, address)
}

func (e *explorer) reach(part *Part, address uint64) int32 {
	if i, reached := e.stepAt[address]; reached {
		return i
	}
	in, found := part.swept(address)
	if !found {
		in = e.decoder.Decode(e.File.At(address)[:part.End-address], address)
	}
	e.stepAt[address] = int32(len(e.steps))
	e.steps = append(e.steps, step{Inst: in, part: part, previous: graph.None})
	return int32(len(e.steps) - 1)
}

// follow goes on from each step that has been reached, up to the indirect jumps.
func (e *explorer) follow() {
	for ; e.followed < len(e.steps) && e.function.Problem == ""; e.followed++ {
		i, in := int32(e.followed), e.steps[e.followed].Inst
		runsOn := in.Flow.Continues()
		switch in.Flow {
		case x86.Invalid:
			e.fail("a path leads to bytes at %#x that are no instruction of a program", in.Address)
		case x86.Jump, x86.Branch:
			e.transfer(i, in.Target)
		case x86.IndirectJump:
			e.jumps = append(e.jumps, i)
		case x86.Call, x86.IndirectCall:
			runsOn = e.call(i)
		case x86.Return:
			e.steps[i].leaves, e.function.returns = true, true
		case x86.Interrupt, x86.Trap:
			e.steps[i].leaves = true
		}
		if runsOn {
			e.runOn(i)
		}
	}
}

func (e *explorer) call(i int32) (returns bool) {
	s := &e.steps[i]
	s.leaves = true
	// It would push an address that the code then uses, as in finding out where it is.
	if s.Flow == x86.Call && s.part.Has(s.Target) && s.Target != s.part.Start && !s.part.isPadding(s.part.Start, s.Target) {
		e.fail("it calls into its own middle at %#x", s.Address)
	}
	if e.growsStack(i) {
		e.fail("it has a split stack, whose call at %#x does not return to the next instruction", s.Address)
	}
	// A compiler ends a function with a call only if that never returns.
	return e.noteCallee(s.Inst) && !s.part.isPadding(s.End(), s.part.End)
}

// growsStack knows a call of __morestack, which has no name in a stripped file: it takes a number in r11, and a return follows.
func (e *explorer) growsStack(call int32) bool {
	const r11 = 11
	s := &e.steps[call]
	next, isSwept := s.part.swept(s.End())
	return isSwept && next.Flow == x86.Return && s.previous != graph.None && e.operation(s.previous).Writes(r11) && e.operation(s.previous).Operands[1].Kind == x86.Immediate
}

func (e *explorer) noteCallee(in x86.Inst) (mayReturn bool) {
	callee, mayReturn := e.callee(in)
	e.function.callees = append(e.function.callees, callee)
	return mayReturn
}

func (e *explorer) runOn(i int32) {
	part, next := e.steps[i].part, e.steps[i].End()
	if e.steps[i].runsOn = true; !part.Has(next) {
		e.transfer(i, next)
		return
	}
	reached := e.reach(part, next)
	e.steps[reached].previous = i
}

// transfer follows a jump to a known address, which may be a tail call.
func (e *explorer) transfer(i int32, target uint64) {
	part := e.steps[i].part
	if !part.Has(target) {
		part = e.PartAt(target)
	}
	switch {
	case part != nil && part.function == e.function:
		e.link(i, e.reach(part, target))
	case part != nil && !part.isEntry(target):
		e.claim(part)
	default:
		e.steps[i].leaves = true
		if e.noteCallee(x86.Inst{Flow: x86.Jump, Target: target}) {
			e.function.returns = true
		}
	}
}

func (e *explorer) link(from, to int32) {
	e.steps[from].to, e.steps[to].from = append(e.steps[from].to, to), append(e.steps[to].from, from)
}

// openTakenAddresses deals with addresses inside the function that other code or data has, and that are not its labels.
func (e *explorer) openTakenAddresses() {
	isLabel := map[uint64]bool{}
	for _, door := range e.function.Doors {
		isLabel[door] = true
	}
	for _, slot := range e.function.Slots {
		isLabel[slot.Target] = true
	}
	for _, part := range e.function.Parts {
		for _, address := range slices.Sorted(maps.Keys(part.uses)) {
			_, isCode := e.stepAt[address]
			switch uses := part.uses[address]; {
			case !isCode:
			case uses&read != 0:
				e.fail("its code at %#x is read as data", address)
			case part.isEntry(address):
			case uses&held != 0 && !e.File.IsFixed() && !isLabel[address]:
				// As by a garbage collector's table of return addresses, or a restartable sequence.
				e.fail("data refers to its code at %#x, which is no target of a jump", address)
			case uses&taken != 0:
				e.openDoor(part, address)
			}
		}
	}
}
