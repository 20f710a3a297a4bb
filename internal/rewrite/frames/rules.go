package frames

import (
	"math"
	"sort"
)

// The instructions of a frame that are told apart here. DWARF 5, section 6.4.2, has them all.
const (
	opNop, opAdvance8, opAdvance16, opAdvance32                = 0x00, 0x02, 0x03, 0x04
	opDefine, opDefineRegister, opDefineOffset, opDefineByCode = 0x0c, 0x0d, 0x0e, 0x0f
	opRemember, opRecall                                       = 0x0a, 0x0b
	opAdvance, opOffset, opRestore, opMask                     = 0x40, 0x80, 0xc0, 0xc0
)

// operands has a letter for each: n for a number, b for a block.
func operands(op byte) (letters string, known bool) {
	switch op {
	case opNop, opRemember, opRecall:
		return "", true
	case 0x06, 0x07, 0x08, opDefineRegister, opDefineOffset, 0x13, 0x2e:
		return "n", true
	case 0x05, 0x09, opDefine, 0x11, 0x12, 0x14, 0x15, 0x2f:
		return "nn", true
	case opDefineByCode:
		return "b", true
	case 0x10, 0x16:
		return "nb", true
	}
	if op&opMask == opOffset {
		return "n", true
	}
	return "", op&opMask == opRestore
}

// walk gives each rule with the address from which it holds. It reports whether it understood them all.
func (f *Frame) walk(visit func(address uint64, rule []byte)) bool {
	r, address := &reader{rest: f.instructions}, f.Start
	for len(r.rest) > 0 {
		rule := r.rest
		switch op := r.byte(); {
		case op&opMask == opAdvance:
			address += uint64(op &^ opMask)
		case op == opAdvance8:
			address += uint64(r.byte())
		case op == opAdvance16:
			address += r.number(formUint16)
		case op == opAdvance32:
			address += r.number(formUint32)
		case op != opNop:
			letters, known := operands(op)
			for _, letter := range letters {
				if n := r.uleb(); letter == 'b' {
					r.take(n)
				}
			}
			if !known || r.failed {
				return false
			}
			visit(address, rule[:len(rule)-len(r.rest)])
		}
	}
	return !r.failed
}

// StartsInFrame reports whether the stack holds more than a return address at the start, as in a function's cold part.
func (f *Frame) StartsInFrame() (inFrame bool) {
	f.walk(func(address uint64, rule []byte) {
		if op := rule[0]; address == f.Start && (op == opDefineRegister || op == opDefineByCode || (op == opDefine || op == opDefineOffset) && rule[len(rule)-1] != 8) {
			inFrame = true
		}
	})
	return inFrame
}

// States gives a function that numbers the state of the stack at each address. Equal numbers mean equal states.
func (f *Frame) States() func(address uint64) int {
	starts, states, remembered := []uint64{0}, []int{0}, []int(nil)
	f.walk(func(address uint64, rule []byte) {
		state := len(states)
		if rule[0] == opRemember {
			state = states[len(states)-1]
			remembered = append(remembered, state)
		} else if rule[0] == opRecall && len(remembered) > 0 {
			state, remembered = remembered[len(remembered)-1], remembered[:len(remembered)-1]
		}
		starts, states = append(starts, address), append(states, state)
	})
	return func(address uint64) int {
		return states[sort.Search(len(starts), func(i int) bool { return starts[i] > address })-1]
	}
}

// movedRules gives the frame's instructions for a copy of its code.
func (f *Frame) movedRules(moved func(uint64) uint64) []byte {
	w, at := writer{}, moved(f.Start)
	f.walk(func(address uint64, rule []byte) {
		switch step := moved(address) - at; {
		case step == 0:
		case step < opAdvance:
			w.add(opAdvance | byte(step))
		case step <= math.MaxUint8:
			w.add(opAdvance8, byte(step))
		default:
			w.add(opAdvance32)
			w.uint32(step)
		}
		at = moved(address)
		w.add(rule...)
	})
	return w.bytes
}
