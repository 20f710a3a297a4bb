package frames

import (
	"cmp"
	"slices"
)

// Copy says that a frame's code has been copied.
type Copy struct {
	Frame    *Frame
	Handlers *Handlers
	// Moved gives the place in the copy that stands for an address of the frame, or for its end. It never goes down.
	Moved func(address uint64) uint64
}

// Tables follow one another in memory, in this order.
type Tables struct{ Handlers, Frames, Index []byte }

// Write makes the tables for the original frames and their copies, to be loaded at an address.
// Debuggers read only one .eh_frame, so the new one has both.
func Write(address uint64, originals []*Frame, copies []Copy) Tables {
	handlers, all := &writer{start: address}, slices.Clone(originals)
	for _, c := range copies {
		moved := &Frame{common: c.Frame.common, instructions: c.Frame.movedRules(c.Moved)}
		if moved.Start, moved.End = c.Moved(c.Frame.Start), c.Moved(c.Frame.End); c.Handlers != nil {
			moved.handlers = handlers.here()
			c.Handlers.write(handlers, moved.Start, c.Moved)
		}
		all = append(all, moved)
	}
	handlers.align(8)
	slices.SortStableFunc(all, func(a, b *Frame) int { return cmp.Compare(a.Start, b.Start) })

	frames, commons, places := &writer{start: handlers.here()}, map[*common]uint64{}, make([]uint64, len(all))
	for i, f := range all {
		if commons[f.common] == 0 {
			commons[f.common] = frames.record(func() { f.common.write(frames) })
		}
		places[i] = frames.record(func() { f.write(frames, commons[f.common]) })
	}
	frames.uint32(0)

	index := &writer{start: frames.here()}
	index.add(1, usual, formUint32, fromHeader|formInt32)
	index.pointer(frames.start)
	index.uint32(uint64(len(all)))
	for i, f := range all {
		index.uint32(f.Start - index.start)
		index.uint32(places[i] - index.start)
	}
	return Tables{handlers.bytes, frames.bytes, index.bytes}
}

// record puts a length before what body adds, and gives the record's address.
func (w *writer) record(body func()) uint64 {
	start := w.here()
	w.uint32(0)
	body()
	w.align(4)
	order.PutUint32(w.bytes[start-w.start:], uint32(w.here()-start-4))
	return start
}

func (c *common) write(w *writer) {
	letters, dataLength := "z", uint64(1)
	if c.routineEncoding != omitted {
		letters, dataLength = letters+"P", dataLength+5
	}
	if c.handlersEncoding != omitted {
		letters, dataLength = letters+"L", dataLength+1
	}
	if letters += "R"; c.isSignal {
		letters += "S"
	}
	w.uint32(0)
	w.add(c.version)
	w.add([]byte(letters + "\x00")...)
	w.uleb(c.codeFactor)
	w.add(c.dataFactor...)
	w.uleb(c.returnColumn)
	w.uleb(dataLength)
	if c.routineEncoding != omitted {
		w.add(c.routineEncoding&indirect | usual)
		w.pointer(c.routine)
	}
	if c.handlersEncoding != omitted {
		w.add(c.handlersEncoding&indirect | usual)
	}
	w.add(usual)
	w.add(c.instructions...)
}

func (f *Frame) write(w *writer, common uint64) {
	w.uint32(w.here() - common)
	w.pointer(f.Start)
	w.uint32(f.End - f.Start)
	if f.common.handlersEncoding == omitted {
		w.uleb(0)
	} else {
		w.uleb(4)
		w.pointer(f.handlers)
	}
	w.add(f.instructions...)
}
