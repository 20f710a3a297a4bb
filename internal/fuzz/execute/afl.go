package execute

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	aflControlFile = 198
	aflMapSize     = 1 << 23
	// aflLongestInput is what a target that takes inputs from shared memory maps.
	aflLongestInput = 1 << 20
	aflBatchTime    = 30 * time.Millisecond
)

// afl drives the fork server of a program built by AFL++.
type afl struct {
	history
	program  *Program
	ctx      context.Context
	cpu      int
	watchdog *watchdog
	greeting aflGreeting
	server   *server

	coverage, input segment
	standardInput   *os.File
	seen            []byte
	// child is the process that runs, or that has stopped between inputs. wasKilled tells the server to bury it.
	child     atomic.Int64
	started   atomic.Uint32
	isStopped bool
	wasKilled uint32
	results   []Result
	suspects  suspects
}

// segment is System V shared memory. It is marked for removal at once: Linux lets it be attached until its last user is gone.
type segment struct {
	id    int
	bytes []byte
}

func newSegment(size int) (s segment, err error) {
	if s.id, err = unix.SysvShmGet(unix.IPC_PRIVATE, size, unix.IPC_CREAT|0o600); err == nil {
		s.bytes, err = unix.SysvShmAttach(s.id, 0, 0)
		_, _ = unix.SysvShmCtl(s.id, unix.IPC_RMID, nil)
	}
	if err != nil {
		return s, fmt.Errorf("cannot share memory with the target: %w", err)
	}
	return s, nil
}

func startAFL(ctx context.Context, p *Program, cpu int) (Executor, error) {
	a := &afl{program: p, ctx: ctx, cpu: cpu, watchdog: newWatchdog(ctx, p.MemoryLimit)}
	var errs [3]error
	a.coverage, errs[0] = newSegment(aflMapSize)
	a.input, errs[1] = newSegment(4 + aflLongestInput)
	a.standardInput, errs[2] = memoryFile()
	err := errors.Join(errs[:]...)
	if err == nil {
		err = a.prepare()
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	a.seen = make([]byte, (a.greeting.mapSize+7)&^7)
	return a, nil
}

func (a *afl) prepare() (err error) {
	if a.isFull() {
		a.Fresh()
	}
	if a.server == nil {
		a.isStopped, a.wasKilled = false, 0
		a.server, err = a.program.serve(a.watchdog, aflControlFile, a.launch, func(s *server) (err error) {
			a.greeting, err = greetAFL(s.answers, s.commands)
			return err
		})
		clear(a.coverage.bytes[:a.greeting.mapSize])
	} else if !a.isStopped {
		a.server.sweep()
	}
	return err
}

func (a *afl) launch(c *cell) (launch, error) {
	l := launch{files: map[int]*os.File{0: a.standardInput}, options: "detect_leaks=0", cpu: a.cpu, env: []string{
		"__AFL_SHM_ID=" + strconv.Itoa(a.coverage.id), "__AFL_SHM_FUZZ_ID=" + strconv.Itoa(a.input.id), "AFL_MAP_SIZE=" + strconv.Itoa(aflMapSize),
	}}
	if a.program.aflPersistent {
		l.env = append(l.env, "__AFL_PERSISTENT=1")
	}
	if a.program.aflDeferred {
		l.env = append(l.env, "__AFL_DEFER_FORKSRV=1")
	}
	return l, c.writeInput(nil)
}

func (a *afl) Run(batch *Batch, options Options) ([]Result, error) {
	if options.Want&Leaks != 0 && a.program.hasLeakSanitizer {
		a.Fresh()
		return a.program.Plain(a.ctx).Run(batch, options)
	}
	return a.suspects.run(batch, func(batch *Batch) ([]Result, bool, error) { return a.run(batch, options) })
}

func (a *afl) run(batch *Batch, options Options) (_ []Result, unsure bool, err error) {
	if err := a.prepare(); err != nil {
		return nil, false, err
	}
	if a.server.litters && !a.program.aflPersistent {
		batch = BatchOf(batch.At(0))
	}
	a.results = a.results[:0]
	a.watchdog.arm(a.server.cell, options, a.server.watched(func() (int, uint32) { return int(a.child.Load()), a.started.Load() }))
	for i, began := 0, time.Now(); i < batch.Len() && time.Since(began) < aflBatchTime || i == 0; i++ {
		var r Result
		r, err = a.runOne(batch.At(i), options.Want&AllFeatures != 0 || i == 0 && options.Want&FirstFeatures != 0)
		if a.results = append(a.results, r); err != nil || r.Status.Signaled() {
			break
		}
	}
	fired, last := a.watchdog.disarm(), &a.results[len(a.results)-1]
	lost := errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE)
	unsure = a.server.settle(last, fired, lost || killedBy(last.Status))
	if fired != Normal {
		a.endChild()
	}
	if lost {
		last.Status, err = a.server.Wait(), nil
		a.server.stop()
		a.server, a.isStopped = nil, false
	}
	return a.results, unsure, errors.Join(err, a.ctx.Err())
}

func (a *afl) runOne(input []byte, wantsFeatures bool) (r Result, err error) {
	if err := a.deliver(input); err != nil {
		return r, err
	}
	if !a.isStopped {
		a.forget()
	}
	a.Add(input)
	began := time.Now()
	a.started.Add(1)
	err = writeWord(a.server.commands, a.wasKilled)
	var pid, status uint32
	if err == nil {
		pid, err = readWord(a.server.answers)
	}
	if a.wasKilled = 0; err == nil {
		a.child.Store(int64(int32(pid)))
		status, err = readWord(a.server.answers)
	}
	r.Time, r.Status = time.Since(began), syscall.WaitStatus(status)
	if a.isStopped = r.Status.Stopped(); a.isStopped {
		r.Status = 0
	} else {
		a.child.Store(0)
	}
	r.Path, r.Features = collect(a.coverage.bytes[:len(a.seen)], a.seen, wantsFeatures || r.Status.Signaled())
	return r, err
}

func (a *afl) deliver(input []byte) error {
	if a.greeting.sharesInput {
		binary.LittleEndian.PutUint32(a.input.bytes, uint32(copy(a.input.bytes[4:], input)))
	}
	switch {
	case a.program.TakesFile():
		return a.server.writeInput(input)
	case a.greeting.sharesInput:
		return nil
	}
	file := int(a.standardInput.Fd())
	_, err := syscall.Seek(file, 0, io.SeekStart)
	return errors.Join(err, overwrite(file, input))
}

// collect does for a map of counters what our own runtime does inside its target.
func collect(counters, seen []byte, wanted bool) (path uint64, features []Feature) {
	var buffer [1024]Feature
	found := buffer[:0]
	for at := 0; at < len(counters); at += 8 {
		word := binary.LittleEndian.Uint64(counters[at:])
		if word == 0 {
			continue
		}
		clear(counters[at : at+8])
		for word != 0 {
			shift := bits.TrailingZeros64(word) &^ 7
			edge, class := at+shift/8, classOf(byte(word>>shift))
			feature := Feature(edge<<8 | int(class))
			found, wanted = append(found, feature), wanted || class&^seen[edge] != 0
			path, word = (bits.RotateLeft64(path, 23)+uint64(feature))*0x9e3779b97f4a7c15, word&^(0xff<<shift)
		}
	}
	if wanted {
		features = append(features, found...)
	}
	return path, features
}

func classOf(count byte) byte {
	if count < 3 {
		return count
	}
	return [...]byte{2: 4, 8, 16, 32, 64, 64, 128}[bits.Len8(count)]
}

func (a *afl) endChild() {
	if a.isStopped {
		if pid := int(a.child.Swap(0)); a.server.started(pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended just now
		}
		a.isStopped, a.wasKilled = false, 1
	}
}

func (a *afl) Fresh() {
	a.endChild()
	a.forget()
}

func (a *afl) Seen() []byte { return a.seen }

func (a *afl) Info() Info {
	info := Info{Mode: "AFL++ fork server", Edges: a.greeting.mapSize, Tokens: a.greeting.tokens,
		Persistent: a.program.aflPersistent, FindsLeaks: a.program.hasLeakSanitizer}
	if info.Persistent {
		info.Mode = "AFL++ persistent"
	}
	return info
}

func (a *afl) Close() {
	a.watchdog.stop()
	if a.server != nil {
		a.server.stop()
	}
	// Any of them may never have been made.
	_, _ = unix.SysvShmDetach(a.coverage.bytes), unix.SysvShmDetach(a.input.bytes)
	a.standardInput.Close()
}
