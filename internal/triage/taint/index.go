package taint

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/triage/code"
)

// Index is what the user's functions do to each member, global and function.
type Index struct {
	tree  *code.Tree
	procs []*ir.Proc
	isOwn map[*ir.Proc]bool
	// isCompiled has the files that some function is in.
	isCompiled map[string]bool
	lines      map[line][]site
	callers    map[*ir.Proc][]site
	// writes has stores, and copies into the member. handOvers has the other calls that are given its address.
	writes, handOvers map[field][]site
	globalWrites      map[*ir.Static][]site
	// fillings are by the struct that they fill.
	fillings map[string][]*filling
	members  map[string]map[int64]*ir.Member
	frees    []release
	// clearings are the stores of null pointers.
	clearings map[namedField][]site
	// isCopied has the structs that are written whole, or by an initialiser, or by code that is not here.
	isCopied map[string]bool
}

type namedField struct {
	name   string
	offset int64
}

type line struct {
	file   string
	number int
}

// filling is the writes of one function to the members of one object.
type filling struct {
	first  site
	object ir.Value
	writes map[int64][]site
	// isNew says that the object is a local variable or the result of a call, and isBlank that nothing has been written to it.
	isNew, isBlank bool
	// maker is the function that the object is the result of, or nil.
	maker *ir.Proc
}

// release is a call that frees one of its arguments.
type release struct {
	site
	pointer ir.Value
}

// NewIndex takes a program for its own. It may be nil.
func NewIndex(tree *code.Tree, program *ir.Program) *Index {
	x := &Index{
		tree: tree, isOwn: map[*ir.Proc]bool{}, isCompiled: map[string]bool{}, lines: map[line][]site{}, callers: map[*ir.Proc][]site{},
		writes: map[field][]site{}, handOvers: map[field][]site{}, globalWrites: map[*ir.Static][]site{}, fillings: map[string][]*filling{},
		members: map[string]map[int64]*ir.Member{}, isCopied: map[string]bool{}, clearings: map[namedField][]site{},
	}
	if program == nil {
		return x
	}
	for _, global := range program.Statics {
		for _, initial := range global.Addresses {
			if initial.Member != nil {
				x.isCopied[initial.Member.Struct] = true
			}
		}
		if t := global.Unit.Types[global.Type]; t.Kind == ir.ArrayType && global.Bytes != nil {
			x.isCopied["struct."+global.Unit.Types[t.Elem].Name] = true
		} else if global.Bytes != nil {
			x.isCopied["struct."+t.Name] = true
		}
	}
	for _, p := range program.Procs {
		if !p.Defined() {
			continue
		}
		// The kernel's inline functions are its library.
		if path, _, _ := p.Place(p.Pos); tree.Has(path) && !strings.Contains(path, "/include/linux/") && !strings.Contains(path, "/include/asm") {
			x.procs, x.isOwn[p], x.isCompiled[path] = append(x.procs, p), true, true
			spellMembers(tree, p)
			x.add(p)
		}
	}
	x.frees = slices.DeleteFunc(x.frees, func(r release) bool { return !x.reachesAllocator(r.callee(), 0) })
	for owner, fillings := range x.fillings {
		for _, f := range fillings {
			// A function that only looks an object up gives no new one.
			if f.maker != nil && !f.isBlank && !x.reachesAllocator(f.maker, 0) {
				f.isNew = slices.ContainsFunc(x.fillings[owner], func(other *filling) bool { return other.first.Proc == f.maker && len(other.writes) > 1 })
			}
		}
	}
	return x
}

// reachesAllocator reports whether a function is, or soon calls, one of a library or an allocator's.
func (x *Index) reachesAllocator(p *ir.Proc, depth int) bool {
	const deepest = 4
	for at := 0; x.isOwn[p] && depth < deepest && at < len(p.Instrs); at++ {
		if s := (site{p, int32(at)}); isCall(s.instr()) && s.callee() != p && heapName.MatchString(s.calleeName()) && x.reachesAllocator(s.callee(), depth+1) {
			return true
		}
	}
	return !x.isOwn[p]
}

func (x *Index) add(p *ir.Proc) {
	fillings := map[filled]*filling{}
	for at := range p.Instrs {
		s := site{p, int32(at)}
		in := s.instr()
		if path, number, _ := p.Place(in.Pos); number > 0 {
			if earlier := x.lines[line{path, number}]; earlier == nil || earlier[0].Unit == p.Unit {
				x.lines[line{path, number}] = append(earlier, s)
			}
		}
		switch {
		case in.Op == ir.Offset && in.Member != nil:
			owner := ownerOf(p, s.result(), in.Member)
			if x.members[owner] == nil {
				x.members[owner] = map[int64]*ir.Member{}
			}
			x.members[owner][in.Member.Offset] = in.Member
		case in.Op == ir.Store || in.Op == ir.Exchange:
			x.addWrite(s, in.Args[0], fillings)
		case isCall(in):
			x.addCall(s, fillings)
		}
	}
}

type filled struct {
	owner, name string
	origin      ir.Value
}

func (x *Index) addWrite(s site, target ir.Value, fillings map[filled]*filling) {
	a := addressOf(s.Proc, target)
	if a.base.Kind == ir.GlobalAddress && a.members == nil {
		global := s.Unit.Statics[a.base.Index]
		x.globalWrites[global] = append(x.globalWrites[global], s)
	}
	for i, m := range a.members {
		if i == 0 {
			x.writes[m.field] = append(x.writes[m.field], s)
		}
		if i == 0 && !givesValue(s) && s.instr().Args[1].Shape.Class == ir.Pointer {
			key := namedField{m.name(s.Proc), m.offset}
			x.clearings[key] = append(x.clearings[key], s)
		}
		in, source := origin(s.Proc, addressOf(s.Proc, m.holder).base)
		key := filled{owner: m.owner, name: s.Describe(m.holder)}
		if in != nil && isCall(in) {
			key.origin = source
		}
		f := fillings[key]
		if f == nil {
			f = &filling{first: s, object: m.holder, writes: map[int64][]site{}, isNew: in != nil && (in.Op == ir.Alloca || isCall(in))}
			f.isBlank = f.isNew && (in.Op == ir.Alloca || isAllocation(site{s.Proc, source.Index}))
			if isConstructor(s.Proc) && source.Kind == ir.Argument && source.Index == 0 {
				f.isNew, f.isBlank = true, true
			}
			if in != nil && isCall(in) {
				f.maker = site{s.Proc, source.Index}.callee()
			}
			fillings[key], x.fillings[m.owner] = f, append(x.fillings[m.owner], f)
		}
		f.writes[m.offset] = append(f.writes[m.offset], s)
	}
}

func isConstructor(p *ir.Proc) bool {
	names := strings.Split(p.SourceName, "::")
	return len(names) > 1 && names[len(names)-1] == names[len(names)-2]
}

func isAllocation(call site) bool { return allocatorName.MatchString(call.calleeName()) }

func (x *Index) addCall(s site, fillings map[filled]*filling) {
	if callee := s.callee(); callee != nil {
		x.callers[callee] = append(x.callers[callee], s)
	}
	name := s.calleeName()
	for i, argument := range s.arguments() {
		if callee := s.callee(); argument.Shape.Class == ir.Pointer && callee != nil && !callee.Defined() && !strings.Contains(name, "memset") && !destructorName.MatchString(name) && (i == 0 || !copierName.MatchString(name)) {
			x.isCopied["struct."+pointeeOf(s.Proc, argument)] = true
		}
		if i == 0 && copierName.MatchString(name) {
			x.addWrite(s, argument, fillings)
		} else if members := addressOf(s.Proc, argument).members; members != nil {
			x.handOvers[members[0].field] = append(x.handOvers[members[0].field], s)
		}
	}
	if releaserName.MatchString(name) {
		if pointer, exists := freedBy(s); exists {
			x.frees = append(x.frees, release{s, pointer})
		}
	}
}

// freedBy guesses the argument that a call frees. A context comes before it.
func freedBy(call site) (ir.Value, bool) {
	for _, argument := range slices.Backward(call.arguments()) {
		if argument.Shape.Class == ir.Pointer && argument.Kind == ir.Result {
			return argument, true
		}
	}
	return ir.Value{}, false
}

// sitesAt gives the instructions of a frame's line. Optimised code may have none, and then they are those of its function.
func (x *Index) sitesAt(frame finding.Location) (sites []site) {
	if frame.Line > 0 {
		return x.lines[line{frame.File, frame.Line}]
	}
	for _, p := range x.procs {
		if path, _, _ := p.Place(p.Pos); sites == nil && path == frame.File && code.ShortName(p.SourceName) == code.ShortName(frame.Function) {
			for at := range p.Instrs {
				sites = append(sites, site{p, int32(at)})
			}
		}
	}
	return sites
}

// callsAt gives the calls of a frame's line. If some are of a function, it gives only those.
func (x *Index) callsAt(frame finding.Location, function string) []site {
	var all, named []site
	for _, s := range x.sitesAt(frame) {
		if !isCall(s.instr()) || strings.HasPrefix(s.calleeName(), "llvm.") && !copierName.MatchString(s.calleeName()) {
			continue
		}
		if all = append(all, s); code.ShortName(s.calleeName()) == code.ShortName(function) {
			named = append(named, s)
		}
	}
	if named != nil {
		return named
	}
	return all
}

// calleesOf gives the user's functions that one calls by name.
func (x *Index) calleesOf(p *ir.Proc) (callees []*ir.Proc) {
	for at := range p.Instrs {
		if s := (site{p, int32(at)}); isCall(s.instr()) && x.isOwn[s.callee()] && !slices.Contains(callees, s.callee()) {
			callees = append(callees, s.callee())
		}
	}
	return callees
}

// ignoredParameter names one that a function never reads, though all its callers work it out. That is what a lost assignment leaves behind.
func (x *Index) ignoredParameter(p *ir.Proc) string {
	uses := map[ir.Value]int{}
	for i := range p.Instrs {
		if in := &p.Instrs[i]; in.Op != ir.LifetimeStart {
			for _, v := range in.Args {
				uses[v]++
			}
		}
	}
	for i := range p.Instrs {
		if in := &p.Instrs[i]; in.Op == ir.Store && in.Args[1].Kind == ir.Argument && uses[in.Args[0]] == 1 && x.callers[p] != nil && (in.Args[1].Index > 0 || len(p.Params) == 1) {
			return p.Params[in.Args[1].Index].Name
		}
	}
	return ""
}
