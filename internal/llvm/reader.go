package llvm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/memward/memward/internal/ir"
)

// patience is how long a file waits for a busy child before another is
// started. Loading libLLVM costs as much as reading several files.
const patience = 100 * time.Millisecond

// Reader reads files in child processes, which it starts when they are needed
// and keeps for more files. It is safe for concurrent use.
type Reader struct {
	library string
	// Each slot is in one of these or in use. The first slot, and those that
	// have been used, come back to ready.
	ready, spare chan *child
	closed       chan struct{}
	closeOnce    sync.Once
}

// NewReader returns a Reader that uses the given libLLVM. See [Open].
func NewReader(libraryPath string) *Reader {
	slots := runtime.GOMAXPROCS(0)
	r := &Reader{
		library: libraryPath,
		ready:   make(chan *child, slots),
		spare:   make(chan *child, slots),
		closed:  make(chan struct{}),
	}
	r.ready <- &child{}
	for range slots - 1 {
		r.spare <- &child{}
	}
	return r
}

// Read reads a .bc or .ll file.
func (r *Reader) Read(ctx context.Context, path string) (*ir.Module, error) {
	encoded, err := r.ReadEncoded(ctx, path)
	if err != nil {
		return nil, err
	}
	module, err := ir.Decode(encoded)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w\n  Compile it again", path, err)
	}
	return module, nil
}

// ReadEncoded is Read without the last step, [ir.Decode], for callers that cache the result.
func (r *Reader) ReadEncoded(ctx context.Context, path string) ([]byte, error) {
	c, err := r.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { r.ready <- c }()
	// A child that has served before may have been harmed by an earlier file, or
	// killed since. Only a fresh one's death is this file's doing.
	for {
		isFresh := c.process == nil
		if isFresh {
			if err := c.start(r.library); err != nil {
				return nil, fmt.Errorf("cannot start a process to read %s: %w", path, err)
			}
		}
		kind, reply, err := c.ask(ctx, path)
		switch {
		case err == nil && kind == messageModule:
			return reply, nil
		case err == nil:
			return nil, errors.New(string(reply))
		}
		cause := c.stop()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if isFresh {
			return nil, fmt.Errorf("cannot read %s: LLVM crashed on it (%s)\n  It is probably damaged. Compile it again", path, cause)
		}
	}
}

func (r *Reader) acquire(ctx context.Context) (*child, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var spare chan *child
	impatient := time.After(patience)
	for {
		select {
		case c := <-r.ready:
			return c, nil
		case c := <-spare:
			return c, nil
		case <-impatient:
			spare = r.spare
		case <-r.closed:
			return nil, errors.New("the LLVM reader is closed")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Close waits for the reads under way and ends the children.
func (r *Reader) Close() {
	r.closeOnce.Do(func() {
		close(r.closed)
		for range cap(r.ready) {
			select {
			case c := <-r.ready:
				if c.process != nil {
					c.stop()
				}
			case <-r.spare:
			}
		}
	})
}

// child is a slot for a process. Its process is nil while none runs.
type child struct {
	process  *exec.Cmd
	requests io.Writer
	replies  io.Reader
	stderr   *firstLine
}

func (c *child) start(library string) (err error) {
	if _, isChild := os.LookupEnv(childVariable); isChild {
		return errors.New("this program does not call llvm.ServeIfChild first")
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	process := exec.Command(executable) //nolint:noctx // it outlives the read that starts it
	process.Env = append(os.Environ(), childVariable+"="+library)
	c.stderr = &firstLine{}
	process.Stderr = c.stderr
	if c.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	if c.replies, err = process.StdoutPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	c.process = process
	return nil
}

func (c *child) ask(ctx context.Context, path string) (kind byte, reply []byte, err error) {
	process := c.process.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	if err := send(c.requests, messagePath, []byte(path)); err != nil {
		return 0, nil, err
	}
	return receive(c.replies)
}

// stop ends the process, and returns its last words or how it ended.
func (c *child) stop() string {
	_ = c.process.Process.Kill() // it may be dead already
	ending := fmt.Sprint(c.process.Wait())
	c.process = nil
	if line, _, _ := strings.Cut(string(c.stderr.text), "\n"); line != "" {
		return line
	}
	return ending
}

// firstLine keeps the start of what is written to it.
type firstLine struct{ text []byte }

func (f *firstLine) Write(p []byte) (int, error) {
	const limit = 200
	f.text = append(f.text, p[:min(len(p), limit-len(f.text))]...)
	return len(p), nil
}
