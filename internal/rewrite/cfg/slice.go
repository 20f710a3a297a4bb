package cfg

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/rewrite/x86"
)

func (e *explorer) operation(i int32) *x86.Operation {
	s := &e.steps[i]
	if s.operation == nil {
		operation := e.decoder.Operation(e.File.At(s.Address), s.Address)
		s.operation = &operation
	}
	return s.operation
}

// copies reports whether an operation gives its first operand the value of its second, perhaps widened.
func copies(o *x86.Operation) bool {
	switch o.Name {
	case "mov", "movzx", "movsx", "movsxd", "cdqe":
		return true
	}
	return false
}

// definitions gives the steps that may have made the value which a register has before a step. It looks through copies.
// Only rax is taken to be changed by a call: a compiler that uses another afterwards knows that it is kept.
func (e *explorer) definitions(register x86.Register, before int32) (found []int32) {
	type query struct {
		register x86.Register
		step     int32
	}
	var waiting []query
	asked := map[query]bool{}
	ask := func(register x86.Register, before int32) {
		s := &e.steps[before]
		// Every loop and every meeting of paths has the target of a jump.
		if q := (query{register, before}); len(s.from) > 0 {
			if asked[q] {
				return
			}
			asked[q] = true
		}
		if s.previous != graph.None {
			waiting = append(waiting, query{register, s.previous})
		}
		for _, from := range s.from {
			waiting = append(waiting, query{register, from})
		}
	}
	for ask(register, before); len(waiting) > 0 && e.budget > 0; e.budget-- {
		q := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		switch o := e.operation(q.step); {
		case !o.Writes(q.register) && (q.register != x86.RAX || !e.steps[q.step].Flow.IsCall()):
			ask(q.register, q.step)
		case copies(o) && o.Operands[1].Kind == x86.InRegister:
			ask(o.Operands[1].Base, q.step)
		default:
			found = append(found, q.step)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// constants gives the addresses that a register may have been set to before a step. With no register, that is 0.
func (e *explorer) constants(register x86.Register, before int32) (values []uint64) {
	if register == x86.NoRegister {
		return []uint64{0}
	}
	for _, i := range e.definitions(register, before) {
		if s, o := &e.steps[i], e.operation(i); s.Is(x86.TakesAddress) {
			values = append(values, s.Target)
		} else if o.Name == "mov" && o.Operands[1].Kind == x86.Immediate && s.Constant != 0 && e.File.IsFixed() {
			values = append(values, uint64(s.Constant))
		}
	}
	return values
}

// bound gives how many values an index can have at a step, by a test on the only path there, or else 0.
func (e *explorer) bound(index x86.Register, at int32) uint64 {
	const farthest = 24
	value := x86.Operand{Kind: x86.InRegister, Base: index}
	isValue := func(o x86.Operand) bool {
		return o.Kind == value.Kind && o.Base == value.Base && (o.Kind == x86.InRegister || o.Index == value.Index && o.Value == value.Value)
	}
	// tested says that the branch last passed allows the compared number and those below, less so many.
	tested, less := false, int64(0)
	for range farthest {
		s := &e.steps[at]
		taken := s.previous == graph.None
		if at = s.previous; taken && len(s.from) == 1 {
			at = s.from[0]
		} else if taken || len(s.from) > 0 {
			return 0
		}
		switch o := e.operation(at); {
		case o.Name == "jnbe" && !taken || o.Name == "jbe" && taken:
			tested, less = true, 0
		case o.Name == "jnb" && !taken || o.Name == "jb" && taken:
			tested, less = true, 1
		case tested && o.Name == "cmp" && isValue(o.Operands[0]) && o.Operands[1].Kind == x86.Immediate:
			return uint64(o.Operands[1].Value+1-less) & (1<<min(o.Operands[0].Bits, 32) - 1)
		case o.Name == "and" && isValue(o.Operands[0]) && o.Operands[1].Kind == x86.Immediate && o.Operands[1].Value > 0:
			return uint64(o.Operands[1].Value + 1)
		case copies(o) && isValue(o.Operands[0]):
			value = o.Operands[1]
		case o.Writes(value.Base):
			return 0
		case e.steps[at].Is(x86.SetsFlags):
			tested = false
		}
	}
	return 0
}
