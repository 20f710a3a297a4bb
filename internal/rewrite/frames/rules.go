package frames

import "math"

// The instructions of a frame that are told apart here. DWARF 5, section 6.4.2, has them all.
const (
	opNop, opAdvance8, opAdvance16, opAdvance32                = 0x00, 0x02, 0x03, 0x04
	opDefine, opDefineRegister, opDefineOffset, opDefineByCode = 0x0c, 0x0d, 0x0e, 0x0f
	opAdvance, opOffset, opRestore, opMask                     = 0x40, 0x80, 0xc0, 0xc0
)

// operands has a letter for each: n for a number, b for a block.
func operands(op byte) (letters string, known bool) {
	switch op {
	case opNop, 0x0a, 0x0b:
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
