package frames

import (
	"encoding/binary"
	"errors"
)

// How a pointer is stored: its form in the low half, and what it is relative to in the high half.
const (
	formWord, formULEB, formUint16, formUint32, formUint64 = 0x0, 0x1, 0x2, 0x3, 0x4
	formSLEB, formInt16, formInt32, formInt64              = 0x9, 0xa, 0xb, 0xc
	formMask, baseMask                                     = 0x0f, 0x70
	fromHere, fromHeader, indirect                         = 0x10, 0x30, 0x80
	omitted                                                = 0xff
	// usual is how all that is written here is stored.
	usual = fromHere | formInt32
)

var order = binary.LittleEndian

var errUnreadable = errors.New("its tables for unwinding are damaged, or in a form that is not supported")

// reader reads content that is loaded at an address. After a fault it gives zeros.
type reader struct {
	rest    []byte
	address uint64
	failed  bool
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return make([]byte, min(n, 8))
	}
	taken := r.rest[:n]
	r.rest, r.address = r.rest[n:], r.address+n
	return taken
}

// part reads the next n bytes as a reader of their own.
func (r *reader) part(n uint64) *reader {
	address := r.address
	content := r.take(n)
	return &reader{content, address, r.failed}
}

func (r *reader) byte() byte { return r.take(1)[0] }

func (r *reader) uleb() uint64 {
	value, length := binary.Uvarint(r.rest)
	if length <= 0 {
		length = len(r.rest) + 1
	}
	r.take(uint64(length))
	return value
}

func (r *reader) sleb() int64 {
	start := r.address
	value := r.uleb()
	unused := 64 - min(7*(r.address-start), 64)
	return int64(value<<unused) >> unused
}

func (r *reader) number(encoding byte) uint64 {
	switch encoding & formMask {
	case formWord, formUint64, formInt64:
		return order.Uint64(r.take(8))
	case formULEB:
		return r.uleb()
	case formSLEB:
		return uint64(r.sleb())
	case formUint16:
		return uint64(order.Uint16(r.take(2)))
	case formInt16:
		return uint64(int16(order.Uint16(r.take(2))))
	case formUint32:
		return uint64(order.Uint32(r.take(4)))
	case formInt32:
		return uint64(int32(order.Uint32(r.take(4))))
	}
	r.failed = true
	return 0
}

// pointer does not follow an indirect one. Zero is null in any encoding.
func (r *reader) pointer(encoding byte) uint64 {
	here := r.address
	value := r.number(encoding)
	switch base := encoding & baseMask; {
	case base == fromHere && value != 0:
		return here + value
	case base != 0 && base != fromHere:
		r.failed = true
	}
	return value
}

// writer makes content that will be loaded at an address.
type writer struct {
	start uint64
	bytes []byte
}

func (w *writer) here() uint64 { return w.start + uint64(len(w.bytes)) }

func (w *writer) add(bytes ...byte) { w.bytes = append(w.bytes, bytes...) }

func (w *writer) uleb(value uint64) { w.bytes = binary.AppendUvarint(w.bytes, value) }

func (w *writer) uint32(value uint64) { w.bytes = order.AppendUint32(w.bytes, uint32(value)) }

// pointer adds one in the usual encoding.
func (w *writer) pointer(target uint64) {
	if target != 0 {
		target -= w.here()
	}
	w.uint32(target)
}

func (w *writer) align(to uint64) {
	for w.here()%to != 0 {
		w.add(0)
	}
}
