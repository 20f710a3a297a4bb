package dump

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/op"

	"github.com/memward/memward/internal/symbol"
)

// Object is a typed value. One that is in a register has no address.
type Object struct {
	Type    dwarf.Type
	Address uint64
	// Value is a scalar's.
	Value    uint64
	IsScalar bool
}

func plain(t dwarf.Type) dwarf.Type {
	for range 64 {
		switch outer := t.(type) {
		case *dwarf.TypedefType:
			t = outer.Type
		case *dwarf.QualType:
			t = outer.Type
		default:
			return t
		}
	}
	return nil
}

// fieldOf also looks into members that have no name.
func fieldOf(t dwarf.Type, name string) (*dwarf.StructField, uint64) {
	whole, _ := plain(t).(*dwarf.StructType)
	for i := 0; whole != nil && i < len(whole.Field); i++ {
		field := whole.Field[i]
		if field.Name == name {
			return field, uint64(field.ByteOffset)
		}
		if field.Name != "" {
			continue
		}
		if inner, at := fieldOf(field.Type, name); inner != nil {
			return inner, uint64(field.ByteOffset) + at
		}
	}
	return nil, 0
}

func (d *Dump) objectAt(t dwarf.Type, address uint64) (o Object, err error) {
	o = Object{Type: t, Address: address}
	switch plain(t).(type) {
	case *dwarf.StructType, *dwarf.ArrayType, nil:
		return o, nil
	}
	size := int(max(1, min(t.Size(), 8)))
	if !d.memory.read(address, make([]byte, size)) {
		return o, fmt.Errorf("the dump has no memory at %#x", address)
	}
	o.Value, o.IsScalar = number(d.memory, address, size), true
	return o, nil
}

// Evaluate reads such as "a->b.c[2]" in one of the Frames.
func (d *Dump) Evaluate(frame int, expression string) (o Object, err error) {
	path := regexp.MustCompile(`^(\*?)(\w+)((?:(?:->|\.)\w+|\[\w+\])*)$`).FindStringSubmatch(strings.ReplaceAll(expression, " ", ""))
	if path == nil || frame < 0 || frame >= len(d.Frames) {
		return o, errors.New("only a variable of a frame can be read, with its members and elements")
	}
	o, err = d.variable(d.Frames[frame], path[2])
	for _, step := range regexp.MustCompile(`\w+\]?`).FindAllString(path[3]+map[string]string{"*": "[0]"}[path[1]], -1) {
		if err != nil {
			break
		}
		// A pointer and an array are alike here.
		t, address := plain(o.Type), o.Address
		if pointer, is := t.(*dwarf.PtrType); is {
			t, address = pointer.Type, o.Value
		} else if array, is := t.(*dwarf.ArrayType); is {
			t = array.Type
		}
		if subscript, isIndex := strings.CutSuffix(step, "]"); isIndex {
			var index Object
			if index.Value, err = strconv.ParseUint(subscript, 0, 64); err != nil {
				index, err = d.variable(d.Frames[frame], subscript)
			}
			if err == nil {
				o, err = d.objectAt(t, address+index.Value*uint64(t.Size()))
			}
		} else if field, offset := fieldOf(t, step); field != nil {
			o, err = d.objectAt(field.Type, address+offset)
		} else {
			err = fmt.Errorf("%v has no member %s", t, step)
		}
	}
	return o, err
}

func (d *Dump) variable(f Frame, name string) (o Object, err error) {
	binary, address := d.files.Locate(f.Location)
	if binary == nil {
		return o, fmt.Errorf("%s is not there", f.Module)
	}
	bias := f.PC - address
	if f.IsReturn && f.Offset == 0 {
		address--
	} else if f.IsReturn {
		bias--
	}
	variables := binary.VariablesAt(address)
	at := slices.IndexFunc(variables, func(v symbol.Variable) bool { return v.Name == name })
	if at < 0 {
		return o, fmt.Errorf("there is no variable %s there", name)
	}
	v := variables[at]
	if o.Type, err = binary.TypeOf(v); err != nil {
		return o, fmt.Errorf("the type of %s cannot be read: %w", name, err)
	}
	// A module's sections are loaded apart, so only its symbols tell where its data is.
	if v.IsGlobal && d.kernel != nil {
		if m, s := d.kernel.findInModules(func(_ symbol.Symbol, own func() string) bool { return own() == name }); m != nil && m.name+".ko" == f.Module {
			return d.objectAt(o.Type, s.Address)
		}
	}
	place, pieces, err := d.run(f, bias, v)
	switch {
	case err != nil || len(v.Location) == 0 || len(pieces) > 1:
		return o, fmt.Errorf("the compiler has kept no copy of %s there", name)
	case len(pieces) == 0:
		return d.objectAt(o.Type, uint64(place))
	}
	value, isKnown := pieces[0].Val, pieces[0].Kind == op.ImmPiece
	if pieces[0].Kind == op.RegPiece {
		value, isKnown = f.Registers[value]
	}
	if !isKnown {
		return o, fmt.Errorf("%s is in a register that was not saved", name)
	}
	o.Value, o.IsScalar = value&(1<<(8*min(max(o.Type.Size(), 1), 8))-1), true
	return o, nil
}

func (d *Dump) run(f Frame, bias uint64, v symbol.Variable) (place int64, pieces []op.Piece, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("its location is damaged: %v", fault)
		}
	}()
	registers := op.NewDwarfRegisters(bias, make([]*op.DwarfRegister, ip+1), order, ip, sp, bp, 0)
	for number, value := range f.Registers {
		registers.AddReg(number, op.DwarfRegisterFromUint64(value))
	}
	registers.CFA = int64(f.CFA)
	read := func(into []byte, address uint64) (int, error) {
		if !d.memory.read(address, into) {
			return 0, errors.New("no memory")
		}
		return len(into), nil
	}
	if registers.FrameBase, pieces, _ = op.ExecuteStackProgram(*registers, v.FrameBase, 8, read); len(pieces) > 0 {
		registers.FrameBase = int64(f.Registers[pieces[0].Val])
	}
	return op.ExecuteStackProgram(*registers, v.Location, 8, read)
}

// Show gives an object as text, with a struct's own scalars.
func (d *Dump) Show(o Object) string {
	const mostFields = 48
	whole, isStruct := plain(o.Type).(*dwarf.StructType)
	if o.IsScalar {
		return fmt.Sprintf("(%v) %#x", o.Type, o.Value)
	} else if !isStruct {
		return fmt.Sprintf("(%v) at %#x", o.Type, o.Address)
	}
	var fields []string
	for _, field := range whole.Field[:min(len(whole.Field), mostFields)] {
		if inner, err := d.objectAt(field.Type, o.Address+uint64(field.ByteOffset)); err == nil && inner.IsScalar && field.BitSize == 0 {
			fields = append(fields, fmt.Sprintf("%s = %#x", field.Name, inner.Value))
		}
	}
	return fmt.Sprintf("(%v) at %#x {%s}", o.Type, o.Address, strings.Join(fields, ", "))
}
