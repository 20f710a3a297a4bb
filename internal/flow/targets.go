package flow

import (
	"encoding/binary"
	"slices"

	"github.com/memward/memward/internal/ir"
)

type callID struct {
	proc  int
	instr int32
}

// callSite describes a call that is indirect, or that hands functions to unknown code.
type callSite struct {
	targets []*ir.Proc
	exact   bool
	virtual bool
	given   []*ir.Proc // the functions that unknown code is given to call
}

// Targets returns the functions that a call may reach, by ID. The caller must not
// change the list. Exact is false if the callee may also come from outside the
// program or from memory that is not followed. When no function is seen to reach
// the call, the targets are those of the right signature whose address is taken.
func (p *Program) Targets(proc *ir.Proc, call int32) (targets []*ir.Proc, exact bool) {
	if callee := directCallee(proc, &proc.Instrs[call]); callee != nil {
		return p.source.Procs[callee.ID : callee.ID+1 : callee.ID+1], true
	}
	site := p.sites[callID{proc.ID, call}]
	return site.targets, site.exact
}

// IsVirtual reports whether a call goes through a virtual table. Its targets are then those of any class that fit.
func (p *Program) IsVirtual(proc *ir.Proc, call int32) bool {
	return p.sites[callID{proc.ID, call}].virtual
}

type targetFinder struct {
	*pointerGraph
	virtual  map[int64][]*ir.Proc  // by offset in a virtual table
	fallback map[string][]*ir.Proc // by the shapes of a call
}

func (p *Program) findTargets(places *placeTable, values valueNumbers) {
	f := targetFinder{p.newPointerGraph(places, values), virtualSlots(p.source), map[string][]*ir.Proc{}}
	p.sites = map[callID]callSite{}
	for _, proc := range p.source.Procs {
		for id := range proc.Instrs {
			in := &proc.Instrs[id]
			if !isCall(in.Op) {
				continue
			}
			var site callSite
			callee := directCallee(proc, in)
			if callee == nil {
				site = f.resolve(p.Bodies[proc.ID], in)
			}
			if (callee != nil && p.leavesProgram(callee)) || (site.exact && slices.ContainsFunc(site.targets, p.leavesProgram)) {
				for _, arg := range in.Args[1:] {
					site.given = append(site.given, f.reaching(proc, arg)...)
				}
			}
			if callee == nil || site.given != nil {
				p.sites[callID{proc.ID, int32(id)}] = site
			}
		}
	}
}

// reaching lists the functions that a value is seen to hold.
func (f targetFinder) reaching(proc *ir.Proc, v ir.Value) []*ir.Proc {
	var found []*ir.Proc
	if v.Kind == ir.FunctionAddress {
		found = append(found, proc.Unit.Procs[v.Index])
	} else if node := f.pointerNode(proc, v); node != none {
		for index := range f.nodes[node].functions.All() {
			found = append(found, f.functions[index])
		}
	}
	return found
}

func (f targetFinder) resolve(body *Body, call *ir.Instr) callSite {
	// A class from outside the program may override the method, so this is never exact.
	if offset, ok := virtualOffset(body, call); ok && len(f.virtual) > 0 {
		return callSite{targets: f.matching(call, offset, f.virtual[offset]), virtual: true}
	}
	targets := slices.DeleteFunc(f.reaching(body.proc, call.Args[0]), func(target *ir.Proc) bool { return !canCall(call, target) })
	if len(targets) == 0 {
		return callSite{targets: f.matching(call, -1, f.functions)}
	}
	return callSite{targets: targets, exact: f.nodes[f.values.local(body.proc, call.Args[0])].doubt == 0}
}

// matching picks the candidates with the call's signature. Calls alike share
// the answer, so group must identify the candidates.
func (f targetFinder) matching(call *ir.Instr, group int64, candidates []*ir.Proc) []*ir.Proc {
	key := binary.AppendVarint(nil, group)
	key = binary.AppendVarint(append(key, byte(call.Shape.Class)), int64(call.Shape.Bits))
	for _, arg := range call.Args[1:] {
		key = binary.AppendVarint(append(key, byte(arg.Shape.Class)), int64(arg.Shape.Bits))
	}
	found, ok := f.fallback[string(key)]
	if !ok {
		for _, candidate := range candidates {
			if hasSignature(call, candidate) {
				found = append(found, candidate)
			}
		}
		f.fallback[string(key)] = found
	}
	return found
}

// canCall allows the casts that C programs get away with: surplus arguments and an ignored result.
func canCall(call *ir.Instr, target *ir.Proc) bool {
	return len(target.Params) < len(call.Args) && (call.Shape.Class == ir.Void || target.Result.Class != ir.Void)
}

func hasSignature(call *ir.Instr, target *ir.Proc) bool {
	args := call.Args[1:]
	if target.Variadic {
		args = args[:min(len(args), len(target.Params))]
	}
	return call.Shape == target.Result &&
		slices.EqualFunc(args, target.Params, func(arg ir.Value, param ir.Param) bool { return arg.Shape == param.Shape })
}

// virtualSlots lists the methods at each offset from where objects point into
// their virtual tables, which is the start of each run of functions.
func virtualSlots(source *ir.Program) map[int64][]*ir.Proc {
	slots := map[int64][]*ir.Proc{}
	for _, static := range source.Statics {
		if !static.IsVirtualTable() {
			continue
		}
		start, next := int64(0), int64(-1)
		for _, entry := range static.Addresses {
			if entry.Value.Kind != ir.FunctionAddress {
				continue
			}
			if entry.Offset != next {
				start = entry.Offset
			}
			next = entry.Offset + static.Unit.PointerSize
			method := static.Unit.Procs[entry.Value.Index]
			if method.Name != "__cxa_pure_virtual" && method.Name != "__cxa_deleted_virtual" {
				slots[entry.Offset-start] = append(slots[entry.Offset-start], method)
			}
		}
	}
	for offset, methods := range slots {
		slices.SortFunc(methods, func(a, b *ir.Proc) int { return a.ID - b.ID })
		slots[offset] = slices.Compact(methods)
	}
	return slots
}

// virtualOffset matches (*object)[n](object, …), where a returned struct may come before the object.
func virtualOffset(body *Body, call *ir.Instr) (offset int64, ok bool) {
	method := body.definedBy(call.Args[0], ir.Load)
	if method == nil {
		return 0, false
	}
	slot := method.Args[0]
	if in := body.definedBy(slot, ir.Offset); in != nil {
		constant, scales := displacement(in)
		if in.Member != nil || len(scales) > 0 {
			return 0, false
		}
		slot, offset = in.Args[0], constant
	}
	table := body.definedBy(slot, ir.Load)
	return offset, table != nil && offset >= 0 && !body.isPromoted(table.Args[0]) &&
		slices.Contains(call.Args[1:min(3, len(call.Args))], table.Args[0])
}
