package taint

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/triage/code"
)

// site is an instruction.
type site struct {
	*ir.Proc
	at int32
}

func (s site) instr() *ir.Instr { return &s.Instrs[s.at] }

func (s site) result() ir.Value {
	return ir.Value{Kind: ir.Result, Shape: s.instr().Shape, Index: s.at}
}

func (s site) location() finding.Location {
	pos := s.instr().Pos
	if v := s.instr().Variable; v != nil {
		pos = v.Pos
	}
	path, line, column := s.Place(cmp.Or(pos, s.Pos))
	return finding.Location{File: path, Line: line, Column: column, Function: s.SourceName}
}

func isCall(in *ir.Instr) bool { return in.Op == ir.Call || in.Op == ir.Invoke }

// callee is nil for a call through a pointer.
func (s site) callee() *ir.Proc {
	if target := s.instr().Args[0]; target.Kind == ir.FunctionAddress {
		return s.Unit.Procs[target.Index]
	}
	return nil
}

// calleeName is, for a call through a pointer, that of the pointer.
func (s site) calleeName() string {
	if callee := s.callee(); callee != nil {
		return cmp.Or(callee.SourceName, callee.Name)
	}
	return lastName(s.Describe(s.instr().Args[0]))
}

func (s site) arguments() []ir.Value { return s.instr().Args[1:] }

// What a function does is told by C's conventions for names, since allocators are often reached through pointers.
var (
	allocatorName  = regexp.MustCompile(`(?i)(?:^|[^e]|re)alloc|strn?dup|memdup|^operator new|^mmap`)
	zeroingName    = regexp.MustCompile(`calloc|zalloc`)
	releaserName   = regexp.MustCompile(`(?i)free|dealloc|^operator delete|^munmap`)
	destructorName = regexp.MustCompile(`(?i)free|alloc|(?:^|_)put(?:_|$)|release|destroy|delete|close|unref|clean|dispose|fini|~`)
	heapName       = regexp.MustCompile(`(?i)free|alloc|new|create|delete|dup`)
	emptierName    = regexp.MustCompile(`::(?:reset|release|move|exchange|swap|clear|operator=)$`)
	countName      = regexp.MustCompile(`(?:size|length)(?:\(\))?$`)
	copierName     = regexp.MustCompile(`mem(?:cpy|move|set)|str[nls]?(?:cpy|cat)|sn?printf|^f?read$|^recv`)
)

func lastName(expression string) string {
	return expression[strings.LastIndexAny(expression, ">.&*:")+1:]
}

// producer is the instruction behind a value and its casts, or nil.
func producer(p *ir.Proc, v ir.Value) (*ir.Instr, ir.Value) {
	for range len(p.Instrs) {
		if v.Kind != ir.Result {
			break
		}
		in := &p.Instrs[v.Index]
		if in.Op < ir.Trunc || in.Op > ir.Copy {
			return in, v
		}
		v = in.Args[0]
	}
	return nil, v
}

// address is a base with what is added to it.
type address struct {
	base    ir.Value
	offset  int64
	indexes []ir.Value
	// members has the innermost first.
	members []member
}

// member is one that an address selects. Holder is the address of its struct.
type member struct {
	field
	*ir.Member
	holder ir.Value
	// own is its address, and isElement says that an index follows.
	own       ir.Value
	isElement bool
}

// field is a member of a type, in any unit.
type field struct {
	owner  string
	offset int64
}

func addressOf(p *ir.Proc, v ir.Value) (a address) {
	for range len(p.Instrs) {
		in, bare := producer(p, v)
		if a.base = bare; in == nil || in.Op != ir.Offset {
			break
		}
		if m := in.Member; m != nil {
			a.members = append(a.members, member{field{ownerOf(p, bare, m), m.Offset}, m, in.Args[0], bare, m.Elements >= 0})
		}
		a.offset, a.indexes, v = a.offset+in.Size, append(a.indexes, in.Args[1:]...), in.Args[0]
	}
	return a
}

func isAnonymous(m *ir.Member) bool { return strings.HasSuffix(m.Struct, ".anon") || m.Struct == "" }

// ownerOf tells the structs that have no name apart by the members that lead to them.
func ownerOf(p *ir.Proc, v ir.Value, m *ir.Member) string {
	if !isAnonymous(m) {
		return m.Struct
	}
	path := cmp.Or(p.Instrs[v.Index].Text, p.Describe(v))
	return "struct.anon " + strings.TrimSuffix(path[strings.LastIndexAny(path, ">]&")+1:], lastName(path))
}

var dottedPath = regexp.MustCompile(`(?:->|\.)((?:\w+\.)*)$`)

// spellMembers gives an Offset into a struct with no name the Text that the source has for it, such as "u.list.head". The IR
// does not say which of a union's structs it is.
func spellMembers(tree *code.Tree, p *ir.Proc) {
	for i := range p.Instrs {
		if in := &p.Instrs[i]; in.Op == ir.Offset && in.Member != nil && isAnonymous(in.Member) {
			path, line, column := p.Place(in.Pos)
			if text := tree.File(path).Code(line); column > 0 && column <= len(text) {
				if before := dottedPath.FindStringSubmatch(text[:column-1]); before != nil {
					in.Text = before[1] + code.Identifier.FindString(text[column-1:])
				}
			}
		}
	}
}

// typeName is such as "struct node", and "" for one that has no name.
func (f field) typeName() string {
	if strings.Contains(f.owner, ".anon") {
		return ""
	}
	return strings.Replace(f.owner, ".", " ", 1)
}

func (m member) name(p *ir.Proc) string {
	text, _, _ := strings.Cut(lastName(cmp.Or(p.Instrs[m.own.Index].Text, p.Describe(m.own))), "[")
	return text
}

// local is the Alloca that a value is the address of, or nil.
func local(p *ir.Proc, v ir.Value) *ir.Instr {
	if in, _ := producer(p, v); in != nil && in.Op == ir.Alloca {
		return in
	}
	return nil
}

// walkBack visits the instructions that may run before one, and goes no further where visit says so. It reports whether
// it came to the function's entry.
func (s site) walkBack(stops func(site) bool) (reachesEntry bool) {
	type start struct{ block, end int32 }
	pending, isSeen := []start{{s.instr().Block, s.at}}, map[int32]bool{}
	for len(pending) > 0 {
		next := pending[0]
		pending = pending[1:]
		block, at := s.Blocks[next.block], next.end-1
		for at >= block.First && !stops(site{s.Proc, at}) {
			at--
		}
		if at >= block.First {
			continue
		}
		reachesEntry = reachesEntry || next.block == 0
		for _, before := range block.Preds {
			if !isSeen[before] {
				isSeen[before], pending = true, append(pending, start{before, s.Blocks[before].End})
			}
		}
	}
	return reachesEntry
}

// returnsWithout reports whether the function can go on from here to a return, and pass nothing that is wanted.
func (s site) returnsWithout(isWanted func(site) bool) bool {
	pending, isSeen := []int32{s.at + 1}, map[int32]bool{}
	for len(pending) > 0 && int(pending[0]) < len(s.Instrs) {
		at := pending[0]
		pending = pending[1:]
		block := s.Blocks[s.Instrs[at].Block]
		for at < block.End && !isWanted(site{s.Proc, at}) {
			at++
		}
		if at < block.End {
			continue
		}
		if s.Instrs[at-1].Op == ir.Return {
			return true
		}
		for _, after := range block.Succs {
			if !isSeen[after] {
				isSeen[after], pending = true, append(pending, s.Blocks[after].First)
			}
		}
	}
	return false
}

// assignments gives the stores to a local variable that a load of it may see, and the calls that are given its address.
func (s site) assignments(variable ir.Value) (found []site, mayBeUnset bool) {
	mayBeUnset = s.walkBack(func(before site) bool {
		in := before.instr()
		if in.Op == ir.Store && in.Args[0] == variable {
			found = append(found, before)
			return true
		}
		for i := 1; isCall(in) && i < len(in.Args); i++ {
			if in.Args[i] == variable {
				found = append(found, before)
			}
		}
		return false
	})
	return found, mayBeUnset
}

// origin looks through casts, and through local variables that have one assignment.
func origin(p *ir.Proc, v ir.Value) (*ir.Instr, ir.Value) {
	const deepest = 8
	in, v := producer(p, v)
	for i := 0; i < deepest && in != nil && in.Op == ir.Load && local(p, in.Args[0]) != nil; i++ {
		found, _ := site{p, v.Index}.assignments(in.Args[0])
		if len(found) != 1 || isCall(found[0].instr()) {
			break
		}
		in, v = producer(p, found[0].instr().Args[1])
	}
	return in, v
}

// holderOf gives the member that a value was read from.
func holderOf(p *ir.Proc, v ir.Value) (member, bool) {
	if in, _ := origin(p, v); in != nil && in.Op == ir.Load {
		if members := addressOf(p, in.Args[0]).members; members != nil {
			return members[0], true
		}
	}
	return member{}, false
}

// pointeeOf is the name of the struct that a pointer is declared to point to, or "".
func pointeeOf(p *ir.Proc, v ir.Value) string {
	if _, t := p.Pointee(v); t.Kind == ir.StructType {
		return t.Name
	}
	return ""
}

// conditions gives the nearest branches that decide whether an instruction runs.
func (s site) conditions() (branches []site) {
	const most = 2
	for block, steps := s.instr().Block, 0; len(branches) < most && len(s.Blocks[block].Preds) == 1 && steps < len(s.Blocks); steps++ {
		block = s.Blocks[block].Preds[0]
		if last := (site{s.Proc, s.Blocks[block].End - 1}); last.instr().Op == ir.Branch {
			branches = append(branches, last)
		}
	}
	return branches
}

func isNull(v ir.Value) bool { return v.Kind == ir.Constant && v.Int == 0 }

// nameOf is for messages.
func nameOf(p *ir.Proc, v ir.Value) string { return cmp.Or(p.Describe(v), "a value") }

// isOverlaid reports whether the field's struct has no name, as those in a union have.
func (f field) isOverlaid() bool { return f.typeName() == "" }
