package event

import (
	"bufio"
	"encoding/binary"
	"io"
)

// Writer saves a stream. It keeps its first error for Close.
type Writer struct {
	out     *bufio.Writer
	codec   codec
	stacks  map[uint64]uint64
	modules map[*Module]uint64
}

// NewWriter starts a trace.
func NewWriter(out io.Writer, h Header) *Writer {
	w := &Writer{out: bufio.NewWriter(out), stacks: map[uint64]uint64{}, modules: map[*Module]uint64{}}
	w.codec = codec{
		number: func(n *uint64) { w.number(*n) },
		text:   func(text *string) { w.text(*text) },
		stack:  func(s **Stack) { w.number(w.stacks[(*s).Key]) },
		list: func(list *[]uint64) {
			w.number(uint64(len(*list)))
			for _, n := range *list {
				w.number(n)
			}
		},
	}
	w.bytes([]byte(traceMark + traceVersion + "\n"))
	w.text(h.Subject)
	w.text(h.Way)
	w.number(uint64(h.Epoch))
	w.number(h.DropOneIn)
	return w
}

func (w *Writer) bytes(b []byte) { _, _ = w.out.Write(b) }

func (w *Writer) kind(k Kind) { w.bytes(append(w.out.AvailableBuffer(), byte(k))) }

func (w *Writer) number(n uint64) { w.bytes(binary.AppendUvarint(w.out.AvailableBuffer(), n)) }

func (w *Writer) text(text string) {
	text = text[:min(len(text), longestText)]
	w.number(uint64(len(text)))
	w.bytes([]byte(text))
}

// Write adds an event. Each whole epoch goes to the file at once, so a watcher that is killed loses no more.
func (w *Writer) Write(e Event) error {
	if e.Kind == Allocated {
		w.define(e.Stack)
	}
	w.kind(e.Kind)
	if w.codec.event(&e); e.Kind == Ticked {
		return w.out.Flush()
	}
	return nil
}

func (w *Writer) define(s *Stack) {
	if _, isDefined := w.stacks[s.Key]; isDefined {
		return
	}
	if max(len(w.stacks), len(w.modules)+MostCalls) >= mostDefinitions {
		w.kind(forgetAll)
		clear(w.stacks)
		clear(w.modules)
	}
	for _, frame := range s.Frames {
		if _, isDefined := w.modules[frame.Module]; !isDefined {
			w.modules[frame.Module] = uint64(len(w.modules))
			w.kind(defineModule)
			w.text(frame.Module.Path)
			w.text(frame.Module.BuildID)
		}
	}
	w.stacks[s.Key] = uint64(len(w.stacks))
	w.kind(defineStack)
	w.number(uint64(len(s.Frames)))
	for _, frame := range s.Frames {
		w.number(w.modules[frame.Module])
		w.number(frame.Offset)
	}
}

// Close marks the trace as whole.
func (w *Writer) Close() error {
	w.kind(finish)
	return w.out.Flush()
}
