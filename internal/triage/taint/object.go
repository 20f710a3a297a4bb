package taint

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/triage/code"
)

// access is a use of a pointer that may be the one that failed.
type access struct {
	site
	address
	weight float64
}

func (a access) pointer() string { return a.Describe(a.base) }

// accesses gives the likeliest of those on the line of the first frame.
func (t *tracer) accesses() (all []access) {
	sites := t.sitesAt(t.stack[0])
	if top := t.Report.Stack[0]; top.Function == "" && top.File == "" && top.Offset == 0 {
		sites = t.callsThroughPointers(sites)
	}
	for _, s := range sites {
		for i, v := range s.instr().Args {
			in, a := s.instr(), access{site: s, address: addressOf(s.Proc, v)}
			isUse := isCall(in) && v.Shape.Class == ir.Pointer && a.base.Kind != ir.FunctionAddress || i == 0 && (in.Op == ir.Load || in.Op == ir.Store || in.Op == ir.Exchange)
			if a.weight = t.fit(a, i); isUse && a.weight > 0 {
				all = append(all, a)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b access) int { return cmp.Compare(b.weight, a.weight) })
	const least = 0.2
	most := map[bool]int{true: 3, false: 10}[t.stack[0].Line > 0]
	var chosen []access
	for _, a := range all {
		isRepeat := slices.ContainsFunc(chosen, func(b access) bool { return a.pointer() == b.pointer() && len(a.indexes) == len(b.indexes) })
		if a.weight /= all[0].weight; len(chosen) < most && a.weight >= least && !isRepeat {
			chosen = append(chosen, a)
		}
	}
	return chosen
}

// callsThroughPointers looks into callees too: a call of a null pointer makes no frame, so a report skips the function that it is in.
func (t *tracer) callsThroughPointers(sites []site) (calls []site) {
	const deepest = 5
	isSeen := map[*ir.Proc]bool{}
	for depth := 0; depth < deepest && calls == nil; depth++ {
		var deeper []site
		for _, s := range sites {
			if !isCall(s.instr()) {
				continue
			}
			if callee := s.callee(); callee == nil {
				calls = append(calls, s)
			} else if t.isOwn[callee] && !isSeen[callee] {
				isSeen[callee] = true
				for at := range callee.Instrs {
					deeper = append(deeper, site{callee, int32(at)})
				}
			}
		}
		sites = deeper
	}
	return calls
}

// fit says how well an operand of an instruction fits the report.
func (t *tracer) fit(a access, operand int) float64 {
	r, in := t.Report, a.instr()
	weight := 1.0
	scale := func(holds bool, factor float64) {
		if holds {
			weight *= factor
		}
	}
	if a.base.Kind != ir.Result && a.base.Kind != ir.Argument || local(a.Proc, a.base) != nil {
		if a.indexes == nil && !isCall(in) {
			return 0
		}
		scale(r.Kind != finding.StackOverflow && r.Kind != finding.GlobalOverflow, 0.1)
	}
	if isCall(in) {
		name := strings.TrimPrefix(code.ShortName(a.calleeName()), "llvm.")
		name, _, _ = strings.Cut(name, ".")
		isCopy, isNullCall := copierName.MatchString(name), r.Stack[0].Function == "" && r.Stack[0].File == ""
		scale(t.Machine.Displacement != nil, 0.1)
		scale(t.inner == nil && !isCopy && operand > 0 || isNullCall && operand > 0, 0.15)
		scale(slices.ContainsFunc(t.inner, func(frame finding.Location) bool { return name != "" && strings.Contains(frame.Function, name) }), 3)
		scale(isCopy && r.Access != "" && (r.Access == "write") != (operand == 1), 0.3)
		pointer, _ := freedBy(a.site)
		scale(releaserName.MatchString(name) && pointer == in.Args[operand], 3)
	} else {
		scale(t.inner != nil, 0.1)
		scale(r.Access == "write" && in.Op == ir.Load || r.Access == "read" && in.Op == ir.Store, 0.3)
	}
	column := float64(t.stack[0].Column)
	scale(column == float64(in.Pos.Column), 2)
	scale(column > 0 && math.Abs(column-float64(in.Pos.Column)) <= 2, 2)
	if offset := t.displacement(); offset != nil {
		scale(a.offset == *offset, 4)
		scale(a.indexes != nil, 2)
	}
	scale(r.Freed == nil && r.Allocated == nil && a.wasUsed(), 0.25)
	scale(r.Allocated != nil && strings.HasPrefix(a.pointer(), "__") || strings.HasPrefix(a.pointer(), "*__"), 0.1)
	scale(t.isFreedType(pointeeOf(a.Proc, a.base)), 3)
	if value, isKnown := t.read(a.Proc, a.pointer()); isKnown && t.Machine.Pointer != nil {
		scale(value == *t.Machine.Pointer, 10)
		scale(value != *t.Machine.Pointer, 0.1)
	}
	return weight
}

// isFreedType reports whether the report's free is of a struct.
func (t *tracer) isFreedType(name string) bool {
	return name != "" && slices.ContainsFunc(t.own(t.Report.Freed), func(frame finding.Location) bool {
		return slices.ContainsFunc(t.callsAt(frame, ""), func(call site) bool {
			pointer, exists := freedBy(call)
			return exists && releaserName.MatchString(call.calleeName()) && pointeeOf(call.Proc, pointer) == name
		})
	})
}

// displacement is how far the access was from its pointer, or nil.
func (t *tracer) displacement() *int64 {
	const pageSize = 4096
	if r := t.Report; t.Machine.Displacement == nil && t.inner == nil && r.Address != nil && *r.Address < pageSize {
		return new(int64(*r.Address))
	}
	return t.Machine.Displacement
}

// wasUsed reports whether the same pointer has been followed on every way here, and so is unlikely to be bad.
func (a access) wasUsed() bool {
	name := a.pointer()
	return name != "" && !a.walkBack(func(before site) bool {
		in := before.instr()
		if in.Op != ir.Load && in.Op != ir.Store || in.Op == ir.Load && a.instr().Op == ir.Store && in.Args[0] == a.instr().Args[0] {
			return false
		}
		base := addressOf(a.Proc, in.Args[0]).base
		return local(a.Proc, base) == nil && a.Describe(base) == name
	})
}

func (t *tracer) read(p *ir.Proc, expression string) (uint64, bool) {
	if t.Machine.Read == nil || expression == "" {
		return 0, false
	}
	return t.Machine.Read(p.SourceName, expression)
}

// object names what an access has failed on.
func (a access) object(f fault) finding.Object {
	o := finding.Object{Location: a.location(), Expression: a.pointer()}
	m, isMember := holderOf(a.Proc, a.base)
	if a.members != nil && (!isMember || f == null || f == errorCode) {
		m, isMember = a.members[0], true
	}
	if isMember {
		o.Type, o.Field = m.typeName(), m.name(a.Proc)
	} else if name := pointeeOf(a.Proc, a.base); name != "" {
		o.Type = "struct " + name
	}
	return o
}
