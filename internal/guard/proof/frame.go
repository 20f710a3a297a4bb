package proof

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/guard/shadow"
	"github.com/memward/memward/internal/ir"
)

// frame is the block in which ASan has laid out a function's locals between red zones.
type frame struct {
	base ir.Value
	// made is the instruction that starts it.
	made      int32
	variables []variable
}

type variable struct {
	offset, size int64
	name         string
}

// locals holds the indexes of a frame's variables that are in scope.
type locals = flow.Set

// frameMagic is the first word of a frame. The second points to its description.
const frameMagic = 0x41b58ab3

func (f *Function) findFrame() {
	for id, in := range f.Instrs {
		if in.Op != ir.Store {
			continue
		}
		address, _ := f.Sum(in.Args[0])
		switch value := in.Args[1]; {
		case len(address.Terms) != 1:
		case value.Kind == ir.Constant && value.Int == frameMagic && address.K == 0:
			f.frame = frame{base: address.Terms[0].Value, made: int32(id)}
		case value.Kind == ir.GlobalAddress && address.K == 8 && address.Terms[0].Value == f.frame.base:
			if description := f.Module.Globals[value.Index]; strings.HasPrefix(description.Name, "___asan_gen_") {
				f.frame.variables = parseFrame(string(description.Bytes))
				return
			}
		}
	}
}

// parseFrame reads "COUNT (OFFSET SIZE LENGTH NAME)…". A name may hold spaces, and end in ":LINE".
func parseFrame(description string) (variables []variable) {
	_, rest, _ := strings.Cut(description, " ")
	for rest != "" {
		fields := strings.SplitN(rest, " ", 4)
		if len(fields) < 4 {
			return nil
		}
		var numbers [3]int64
		for i := range numbers {
			n, err := strconv.ParseUint(fields[i], 10, 48)
			if numbers[i] = int64(n); err != nil {
				return nil
			}
		}
		if numbers[2] > int64(len(fields[3])) {
			return nil
		}
		name, _, _ := strings.Cut(fields[3][:numbers[2]], ":")
		variables, rest = append(variables, variable{numbers[0], numbers[1], name}), strings.TrimPrefix(fields[3][numbers[2]:], " ")
	}
	return variables
}

// objectAt guesses the variable that an address with some constant part is meant for, if that is in scope.
func (fr *frame) objectAt(offset int64, live locals) (object, bool) {
	const slack = 16 // as in a[i - 1]; red zones are at least so long
	for i, v := range fr.variables {
		if offset > v.offset-slack && offset < v.offset+v.size && live.Has(int32(i)) {
			return object{v.offset, v.offset + v.size, fmt.Sprintf("the local '%s'", v.name)}, true
		}
	}
	return object{}, false
}

// withLiveLocals visits each instruction with the variables that are surely in scope. It follows ASan's own
// writes to the frame's shadow, which poison or clear a variable as a whole.
func (f *Function) withLiveLocals(visit func(id int32, live locals)) {
	f.onAllPaths(len(f.frame.variables), func(id int32, live locals) {
		if f.frame.variables == nil {
			return
		}
		first, count, byteAt := f.shadowWrite(&f.Instrs[id])
		if count == 0 && id != f.frame.made {
			return
		}
		for i, v := range f.frame.variables {
			switch at := v.offset/shadow.Granule - first; {
			case id == f.frame.made:
				live.Add(int32(i))
			case at < 0 || at >= count:
			case byteAt(at) >= 0:
				live.Add(int32(i))
			default:
				live.Remove(int32(i))
			}
		}
	}, visit)
}

// shadowWrite tells which of the frame's shadow bytes an instruction writes, and with what.
func (f *Function) shadowWrite(in *ir.Instr) (first, count int64, byteAt func(int64) int8) {
	var target ir.Value
	switch pattern, fills := strings.CutPrefix(f.Callee(in), "__asan_set_shadow_"); {
	case fills:
		value, _ := strconv.ParseUint(pattern, 16, 8) // ASan's own name
		target, count, byteAt = in.Args[1], in.Args[2].Int, func(int64) int8 { return int8(value) }
	case in.Op == ir.Store && in.Args[1].Kind == ir.Constant:
		target, count, byteAt = in.Args[0], in.Args[1].Shape.Size(), func(i int64) int8 { return int8(in.Args[1].Int >> (8 * i)) }
	default:
		return 0, 0, nil
	}
	address, _ := f.Sum(target)
	if len(address.Terms) != 1 || address.Terms[0].Value.Kind != ir.Result {
		return 0, 0, nil
	}
	shift := &f.Instrs[address.Terms[0].Value.Index]
	if shift.Op != ir.LShr {
		return 0, 0, nil
	}
	if shifted, _ := f.Sum(shift.Args[0]); len(shifted.Terms) != 1 || shifted.Terms[0].Value != f.frame.base {
		return 0, 0, nil
	}
	return address.K - shadow.Offset, count, byteAt
}
