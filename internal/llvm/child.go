package llvm

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/memward/memward/internal/ir"
)

// childVariable marks a process as a Reader's child, and names the library to load.
const childVariable = "MEMWARD_LLVM_CHILD"

// A message is a kind, a 32-bit length and that many bytes.
const (
	messagePath   = 'p' // to the child: read this file
	messageModule = 'm' // from it: the encoded module
	messageError  = 'e' // from it: why not
)

// ServeIfChild does the work of a [Reader]'s child and exits, if this process
// is one. Otherwise it returns at once.
func ServeIfChild() {
	library, isChild := os.LookupEnv(childVariable)
	if !isChild {
		return
	}
	runtime.LockOSThread() // LLVM recurses deeply, and the main thread has the largest stack
	debug.SetGCPercent(400)
	serve(library, bufio.NewReader(os.Stdin), os.Stdout)
	os.Exit(0)
}

// serve answers until the parent goes away.
func serve(libraryPath string, requests io.Reader, replies io.Writer) {
	library, openErr := Open(libraryPath)
	for {
		_, path, err := receive(requests)
		if err != nil {
			return
		}
		var module *ir.Module
		if err = openErr; err == nil {
			module, err = library.Read(string(path))
		}
		if err != nil {
			err = send(replies, messageError, []byte(err.Error()))
		} else {
			err = send(replies, messageModule, ir.Encode(module))
		}
		if err != nil {
			return
		}
	}
}

func send(w io.Writer, kind byte, body []byte) error {
	_, err := w.Write(append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(body))), body...))
	return err
}

var errProtocol = errors.New("unexpected output")

func receive(r io.Reader) (kind byte, body []byte, err error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	kind = header[0]
	if kind != messagePath && kind != messageModule && kind != messageError {
		return 0, nil, fmt.Errorf("%w %q", errProtocol, header)
	}
	length := int64(binary.LittleEndian.Uint32(header[1:]))
	body, err = io.ReadAll(io.LimitReader(r, length))
	if err == nil && int64(len(body)) < length {
		err = io.ErrUnexpectedEOF
	}
	return kind, body, err
}
