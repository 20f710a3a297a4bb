package event

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// The faults of a trace. They follow its name.
var (
	ErrCutOff  = errors.New("is cut off")
	errDamaged = errors.New("is damaged")
)

// Reader reads a trace.
type Reader struct {
	Header
	in      *bufio.Reader
	codec   codec
	stacks  []*Stack
	modules []*Module
	event   Event
	// After an error, all that is read is zero.
	err error
}

// NewReader reads the header.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 1<<16)}
	line, _ := r.in.ReadSlice('\n') // what is no line is no trace
	switch version, isTrace := strings.CutPrefix(string(line), traceMark); {
	case !isTrace:
		return nil, errors.New("is not a trace of memward watch record")
	case strings.HasSuffix(version, "\r\n"):
		return nil, errors.New("has had its line ends changed, as if it were text")
	case version != traceVersion+"\n":
		return nil, fmt.Errorf("is a trace of format %.8q, which only a later memward can read", strings.TrimSpace(version))
	}
	r.codec = codec{
		number: func(n *uint64) { *n = r.number() },
		text:   func(text *string) { *text = r.text() },
		stack:  func(s **Stack) { *s = pick(r, r.stacks) },
		list: func(list *[]uint64) {
			for count := r.upTo(longestList); count > 0 && r.err == nil; count-- {
				*list = append(*list, r.number())
			}
		},
	}
	if r.Header = (Header{r.text(), r.text(), time.Duration(r.upTo(uint64(time.Hour))), r.number()}); r.Epoch == 0 {
		r.fail(errDamaged)
	}
	return r, r.err
}

func (r *Reader) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrCutOff
	} else if err != nil {
		err = errDamaged
	}
	if r.err == nil {
		r.err = err
	}
}

func (r *Reader) number() uint64 {
	n, err := binary.ReadUvarint(r.in)
	if err != nil || r.err != nil {
		r.fail(err)
		return 0
	}
	return n
}

func (r *Reader) upTo(most uint64) uint64 {
	n := r.number()
	if n > most {
		r.fail(errDamaged)
		return 0
	}
	return n
}

func (r *Reader) text() string {
	text := make([]byte, r.upTo(longestText))
	_, err := io.ReadFull(r.in, text)
	r.fail(err)
	return string(text)
}

func pick[T any](r *Reader, defined []*T) *T {
	if n := r.number(); n < uint64(len(defined)) {
		return defined[n]
	}
	r.fail(errDamaged)
	return new(T)
}

// Next gives io.EOF after the last event of a whole trace.
func (r *Reader) Next() (Event, error) {
	for r.err == nil {
		kind, err := r.in.ReadByte()
		switch r.fail(err); Kind(kind) {
		case finish:
			r.err = io.EOF
		case forgetAll:
			r.stacks, r.modules = nil, nil
		case defineModule:
			r.modules = append(r.modules, &Module{Path: r.text(), BuildID: r.text()})
		case defineStack:
			frames := make([]Frame, r.upTo(MostCalls))
			for i := range frames {
				frames[i] = Frame{pick(r, r.modules), r.number()}
			}
			r.stacks = append(r.stacks, NewStack(frames))
		default:
			if r.event = (Event{Kind: Kind(kind)}); hasDetail(r.event.Kind) {
				r.event.Detail = &Detail{}
			}
			if !r.codec.event(&r.event) {
				r.fail(errDamaged)
			} else if r.err == nil {
				return r.event, nil
			}
		}
		if max(len(r.stacks), len(r.modules)) > mostDefinitions {
			r.fail(errDamaged)
		}
	}
	return Event{}, r.err
}
