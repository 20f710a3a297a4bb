package frames

import (
	"github.com/memward/memward/internal/rewrite/elfimage"
)

// Site is a range of code from which an exception may pass.
type Site struct {
	elfimage.Range
	// Pad is where it lands, or 0.
	Pad    uint64
	action uint64
}

// Handlers is what a frame does with exceptions: an LSDA.
type Handlers struct {
	Sites []Site
	// actions and specifications refer to types by number, and so move as they are.
	actions, specifications []byte
	types                   []uint64
	typeEncoding            byte
}

// Handlers is nil for a frame that has none.
func (f *Frame) Handlers(file *elfimage.File) (*Handlers, error) {
	if f.handlers == 0 {
		return nil, nil
	}
	r := &reader{rest: file.At(f.handlers), address: f.handlers}
	// With a base of their own, pads may lie in another frame.
	if r.byte() != omitted || f.common.handlersEncoding&indirect != 0 {
		return nil, errUnreadable
	}
	h, typesEnd := &Handlers{typeEncoding: r.byte()}, uint64(0)
	if h.typeEncoding != omitted {
		typesEnd = r.uleb()
		typesEnd += r.address
	}
	encoding := r.byte()
	sites := r.part(r.uleb())
	for len(sites.rest) > 0 && !sites.failed {
		start, length, pad := f.Start+sites.number(encoding), sites.number(encoding), sites.number(encoding)
		if pad != 0 {
			pad += f.Start
		}
		if start < f.Start || start+length < start || len(h.Sites) > 0 && start < h.Sites[len(h.Sites)-1].End || pad != 0 && !f.Has(pad) {
			return nil, errUnreadable
		}
		h.Sites = append(h.Sites, Site{elfimage.Range{Start: start, End: start + length}, pad, sites.uleb()})
	}
	if sites.failed || !h.readActions(file, r, typesEnd) {
		return nil, errUnreadable
	}
	return h, nil
}

// readActions has to follow every chain, since no table says how long it is.
func (h *Handlers) readActions(file *elfimage.File, table *reader, typesEnd uint64) bool {
	var length, typeCount, specificationsLength uint64
	seen := map[uint64]bool{}
	for _, site := range h.Sites {
		for at, more := site.action-1, site.action != 0; more && !seen[at]; {
			seen[at] = true
			r := &reader{rest: table.rest}
			r.take(at)
			filter := r.sleb()
			at = r.address
			next := r.sleb()
			at, more, length = at+uint64(next), next != 0, max(length, r.address)
			if filter >= 0 {
				typeCount = max(typeCount, uint64(filter))
			} else {
				list := &reader{rest: file.At(typesEnd)}
				list.take(uint64(-filter - 1))
				for index := list.uleb(); index != 0; index = list.uleb() {
					typeCount = max(typeCount, index)
				}
				specificationsLength, r.failed = max(specificationsLength, list.address), r.failed || list.failed
			}
			if r.failed {
				return false
			}
		}
	}
	h.actions, h.specifications = table.rest[:length], file.At(typesEnd)[:specificationsLength]
	return h.readTypes(file, typesEnd, typeCount)
}

func (h *Handlers) readTypes(file *elfimage.File, end, count uint64) bool {
	if count == 0 {
		return true
	}
	size := map[byte]uint64{formWord: 8, formUint64: 8, formInt64: 8, formUint32: 4, formInt32: 4}[h.typeEncoding&formMask]
	if size == 0 || count > end/size || h.typeEncoding&baseMask == 0 && !file.IsFixed() {
		return false
	}
	r := &reader{rest: file.At(end - count*size), address: end - count*size}
	for ; count > 0 && !r.failed; count-- {
		h.types = append(h.types, r.pointer(h.typeEncoding))
	}
	return !r.failed
}

// write adds the handlers for a copy of the code, which starts at start.
func (h *Handlers) write(w *writer, start uint64, moved func(uint64) uint64) {
	var sites writer
	for _, site := range h.Sites {
		sites.uleb(moved(site.Start) - start)
		sites.uleb(moved(site.End) - moved(site.Start))
		if site.Pad == 0 {
			sites.uleb(0)
		} else {
			sites.uleb(moved(site.Pad) - start)
		}
		sites.uleb(site.action)
	}
	body := writer{bytes: []byte{formULEB}}
	body.uleb(uint64(len(sites.bytes)))
	body.add(sites.bytes...)
	body.add(h.actions...)
	if h.typeEncoding == omitted {
		w.add(omitted, omitted)
	} else {
		w.add(omitted, h.typeEncoding&indirect|usual)
		w.uleb(uint64(len(body.bytes) + 4*len(h.types)))
	}
	w.add(body.bytes...)
	for _, caught := range h.types {
		w.pointer(caught)
	}
	w.add(h.specifications...)
}
