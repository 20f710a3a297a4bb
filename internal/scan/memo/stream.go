package memo

import (
	"encoding/binary"
	"errors"
	"reflect"

	"github.com/memward/memward/internal/flow"
)

// errStream unwinds a writer that meets what it cannot carry, or a reader that meets what it cannot use.
var errStream = errors.New("a stored analysis cannot be used")

// writer encodes one graph of values.
type writer struct {
	*index
	data []byte
	// meaning collects the digests of the functions and globals that data names.
	meaning text
	// used are the sets of classes that data names.
	used    map[uint64]*flow.Writes
	written map[identity]uint64
}

type identity struct {
	address uintptr
	as      *coder
}

func (w *writer) uint(n uint64) { w.data = binary.AppendUvarint(w.data, n) }
func (w *writer) int(n int64)   { w.data = binary.AppendVarint(w.data, n) }

// reader decodes what a writer wrote. Byte slices in the result share its data.
type reader struct {
	*index
	data  []byte
	known map[uint64]*flow.Writes
	read  []reflect.Value
	depth int
	// room is how many elements may still be made, each of which takes a byte or more.
	room uint64
}

// deepest bounds the nesting that damaged data can ask for.
const deepest = 10_000

func require(holds bool) {
	if !holds {
		panic(errStream)
	}
}

func (r *reader) uint() uint64 {
	n, size := binary.Uvarint(r.data)
	require(size > 0)
	r.data = r.data[size:]
	return n
}

func (r *reader) int() int64 {
	n, size := binary.Varint(r.data)
	require(size > 0)
	r.data = r.data[size:]
	return n
}

func (r *reader) bytes(n uint64) (data []byte) {
	require(n <= uint64(len(r.data)))
	data, r.data = r.data[:n:n], r.data[n:]
	return data
}

func (r *reader) reserve(elements uint64) int {
	require(elements <= r.room)
	r.room -= elements
	return int(elements)
}

// id reads a name, and returns its number in this build.
func (r *reader) id(among *names) int {
	id, found := among.ids[r.uint()]
	require(found)
	return id
}

// encode writes what a pointer points to.
func (s *schema) encode(x *index, pointer any) (w *writer, err error) {
	defer catch(&err)
	w = &writer{index: x, used: map[uint64]*flow.Writes{}, written: map[identity]uint64{}}
	root := reflect.ValueOf(pointer).Elem()
	s.coders[root.Type()].write(w, root)
	return w, nil
}

// decode fills what a pointer points to.
func (s *schema) decode(x *index, sets map[uint64]*flow.Writes, data []byte, pointer any) (err error) {
	defer catch(&err)
	r := &reader{index: x, data: data, known: sets, room: uint64(len(data))}
	root := reflect.ValueOf(pointer).Elem()
	s.coders[root.Type()].read(r, root)
	require(len(r.data) == 0)
	return nil
}

func catch(err *error) {
	if cause := recover(); cause != nil {
		if fault, _ := cause.(error); !errors.Is(fault, errStream) {
			panic(cause)
		}
		*err = errStream
	}
}
