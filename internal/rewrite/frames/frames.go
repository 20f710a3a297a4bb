// Package frames reads the tables by which stacks are unwound and exceptions caught, and writes them for code that has moved.
//
// The formats are those of the Linux Standard Base (.eh_frame, .eh_frame_hdr) and of the Itanium C++ ABI (.gcc_except_table).
package frames

import (
	"bytes"
	"debug/elf"
	"strings"

	"github.com/memward/memward/internal/rewrite/elfimage"
)

// common is what several frames share: a CIE.
type common struct {
	version                                          byte
	codeFactor, returnColumn                         uint64
	dataFactor                                       []byte
	hasAugmentation, isSignal                        bool
	startEncoding, handlersEncoding, routineEncoding byte
	// routine is the personality routine, or the slot that holds it.
	routine      uint64
	instructions []byte
}

// Frame describes the stack through a range of code: an FDE.
type Frame struct {
	elfimage.Range
	common       *common
	handlers     uint64
	instructions []byte
}

// Read lists a file's frames.
func Read(file *elfimage.File) (frames []*Frame, err error) {
	commons := map[uint64]*common{}
	for r := locate(file); len(r.rest) >= 4; {
		start, length := r.address, r.number(formUint32)
		if length == 0 {
			break
		}
		record := r.part(length)
		if back := record.number(formUint32); back == 0 {
			commons[start] = readCommon(record)
		} else if c := commons[start+4-back]; c == nil || c.needsLoader() && !file.IsFixed() {
			return nil, errUnreadable
		} else if frame := readFrame(record, c); frame.End > frame.Start {
			frames = append(frames, frame)
		}
		if record.failed {
			return nil, errUnreadable
		}
	}
	return frames, nil
}

func locate(file *elfimage.File) *reader {
	if s := file.Section(".eh_frame"); s != nil {
		return &reader{rest: file.At(s.Addr)[:min(s.Size, uint64(len(file.At(s.Addr))))], address: s.Addr}
	}
	p := file.Segment(elf.PT_GNU_EH_FRAME)
	if p == nil {
		return &reader{}
	}
	// Not every linker ends the frames with a zero, so the index has to tell which is the last.
	index := &reader{rest: file.At(p.Vaddr), address: p.Vaddr}
	encodings := index.take(4)
	start := index.pointer(encodings[1])
	last := start
	for count := index.number(encodings[2]); count > 0 && !index.failed; count-- {
		index.number(encodings[3])
		last = max(last, p.Vaddr+index.number(encodings[3]))
	}
	end := last + 4 + (&reader{rest: file.At(last)}).number(formUint32)
	return &reader{rest: file.At(start)[:min(end-start, uint64(len(file.At(start))))], address: start}
}

func readCommon(r *reader) *common {
	c := &common{version: r.byte(), handlersEncoding: omitted, routineEncoding: omitted}
	letters, _, _ := bytes.Cut(r.rest, []byte{0})
	r.take(uint64(len(letters)) + 1)
	c.codeFactor = r.uleb()
	before := r.rest
	r.sleb()
	c.dataFactor = before[:len(before)-len(r.rest)]
	if c.version == 1 {
		c.returnColumn = uint64(r.byte())
	} else {
		c.returnColumn = r.uleb()
	}
	kinds, hasData := strings.CutPrefix(string(letters), "z")
	data := &reader{}
	if c.hasAugmentation = hasData; hasData {
		data = r.part(r.uleb())
	}
	for _, kind := range kinds {
		switch kind {
		case 'R':
			c.startEncoding = data.byte()
		case 'L':
			c.handlersEncoding = data.byte()
		case 'P':
			c.routineEncoding = data.byte()
			c.routine = data.pointer(c.routineEncoding)
		case 'S':
			c.isSignal = true
		default:
			r.failed = true
		}
	}
	c.instructions, r.failed = r.rest, r.failed || data.failed || c.version != 1 && c.version != 3
	return c
}

func readFrame(r *reader, c *common) *Frame {
	f := &Frame{common: c}
	f.Start = r.pointer(c.startEncoding)
	f.End = f.Start + r.number(c.startEncoding)
	if c.hasAugmentation {
		data := r.part(r.uleb())
		if c.handlersEncoding != omitted {
			f.handlers = data.pointer(c.handlersEncoding)
		}
		r.failed = r.failed || data.failed
	}
	f.instructions = r.rest
	return f
}

// needsLoader reports whether the frame has plain addresses, which in a file that is not fixed only the loader knows.
func (c *common) needsLoader() bool {
	return c.startEncoding&baseMask == 0 || c.routineEncoding&baseMask == 0 || c.handlersEncoding&baseMask == 0
}

// CanMove reports whether Write can describe a copy of the frame's code.
func (f *Frame) CanMove() bool {
	return f.common.codeFactor == 1 && !f.common.isSignal && f.walk(func(uint64, []byte) {})
}
