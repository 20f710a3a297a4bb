package execute

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/memward/memward/internal/target"
)

const (
	startTimeout = 20 * time.Second
	// Names that a program is unlikely to use for files of its own.
	inputName, logName = ".memward-input", ".memward-report"
	longestReport      = 1 << 20
)

// cell is a confined process with its scratch directory.
type cell struct {
	*target.Process
	dir string
	// own names what was in the directory at the start.
	own   []string
	swept time.Time
}

// newCell makes the directory. A relative path among the arguments gets a link there, so that it means what it did.
func (p *Program) newCell() (*cell, error) {
	dir, err := os.MkdirTemp("", "memward-fuzz-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a directory for the target: %w\n  Set TMPDIR to a writable directory", err)
	}
	c := &cell{dir: dir, own: []string{inputName}, swept: time.Now()}
	for _, arg := range p.Args[1:] {
		path := arg[strings.IndexByte(arg, '=')+1:]
		if _, err := os.Stat(filepath.Join(p.Dir, path)); err == nil && filepath.IsLocal(path) {
			top, _, _ := strings.Cut(filepath.Clean(path), "/")
			if os.Symlink(filepath.Join(p.Dir, top), filepath.Join(dir, top)) == nil {
				c.own = append(c.own, top)
			}
		}
	}
	return c, nil
}

func (c *cell) inputPath() string { return filepath.Join(c.dir, inputName) }

// launch is how one executor starts the program.
type launch struct {
	files map[int]*os.File
	// env is added to the user's, and options to the sanitizers'.
	env, moreArgs []string
	options       string
	cpu           int
}

func (c *cell) start(p *Program, l launch) (err error) {
	args := slices.Concat(p.Args, l.moreArgs)
	for i, arg := range args[1:] {
		if strings.HasPrefix(arg, "../") {
			arg = filepath.Join(p.Dir, arg)
		}
		args[i+1] = strings.ReplaceAll(arg, InputMark, c.inputPath())
	}
	c.Process, err = target.Confined{
		Args: args, Env: c.environment(p, l), Scratch: c.dir, Files: l.files, CPU: l.cpu, Confinement: p.Confinement,
	}.Start()
	return err
}

// environment puts the user's own options after those that are ours to choose, and before those that we rely on.
func (c *cell) environment(p *Program, l launch) []string {
	chosen := fmt.Sprintf("symbolize=0:handle_abort=1:handle_sigill=1:handle_sigtrap=1:print_legend=0:max_allocation_size_mb=%d", max(1, p.MemoryLimit>>20))
	if strings.Contains(os.Getenv("ASAN_OPTIONS")+os.Getenv("LSAN_OPTIONS"), "suppressions") {
		chosen += ":symbolize=1" // suppressions name functions
	}
	log := filepath.Join(c.dir, logName)
	needed := l.options + `:abort_on_error=1:color=never:log_exe_name=0:log_path="` + log + `"`
	variables := map[string]string{
		// The quarantine counts as resident.
		"ASAN_OPTIONS":  fmt.Sprintf("%s:quarantine_size_mb=%d:%s:%s", chosen, min(max(1, p.MemoryLimit>>23), 32), os.Getenv("ASAN_OPTIONS"), needed),
		"LSAN_OPTIONS":  os.Getenv("LSAN_OPTIONS") + ":" + needed,
		"UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1:" + os.Getenv("UBSAN_OPTIONS") + ":" + needed,
		"MSAN_OPTIONS":  os.Getenv("MSAN_OPTIONS") + ":" + needed,
		"MEMWARD_LOG":   log, "TMPDIR": c.dir, "LD_BIND_NOW": "1",
	}
	if symbolizer := target.FindSymbolizer(os.Getenv); symbolizer != "" {
		variables["ASAN_SYMBOLIZER_PATH"] = symbolizer
	}
	if libraries := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")); len(libraries) > 0 {
		for i, dir := range libraries {
			libraries[i], _ = filepath.Abs(dir) // the current directory is known
		}
		variables["LD_LIBRARY_PATH"] = strings.Join(libraries, ":")
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return variables[name] != "" || name == "AFL_MAP_SIZE"
	})
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return append(env, l.env...)
}

// isReporting reports whether a process has written to its log since a moment, which a file's time may lag by a tick.
func (c *cell) isReporting(pid int, since time.Time) bool {
	info, err := os.Lstat(filepath.Join(c.dir, fmt.Sprint(logName, ".", pid)))
	return err == nil && since.Sub(info.ModTime()) < 4*tick
}

// takeReport reads and removes what sanitizers have written.
func (c *cell) takeReport() string {
	var text strings.Builder
	entries, _ := os.ReadDir(c.dir) // the program may have made that impossible
	for _, entry := range entries {
		if path := filepath.Join(c.dir, entry.Name()); strings.HasPrefix(entry.Name(), logName) && entry.Type().IsRegular() {
			if file, err := os.Open(path); err == nil {
				_, _ = io.CopyN(&text, file, longestReport)
				file.Close()
			}
			os.Remove(path)
		}
	}
	return text.String()
}

// sweep now and then removes the files that the program has made.
func (c *cell) sweep() {
	if time.Since(c.swept) < 2*time.Second {
		return
	}
	c.swept = time.Now()
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if !slices.Contains(c.own, entry.Name()) && !strings.HasPrefix(entry.Name(), logName) {
			os.RemoveAll(filepath.Join(c.dir, entry.Name()))
		}
	}
}

// writeInput opens the file anew, since a program may remove it, and never follows a link that was put in its place.
func (c *cell) writeInput(input []byte) error {
	const flags = syscall.O_WRONLY | syscall.O_CREAT | syscall.O_NOFOLLOW | syscall.O_NONBLOCK | syscall.O_CLOEXEC
	file, err := syscall.Open(c.inputPath(), flags, 0o600)
	if err != nil && os.RemoveAll(c.inputPath()) == nil {
		file, err = syscall.Open(c.inputPath(), flags, 0o600)
	}
	if err == nil {
		err = errors.Join(overwrite(file, input), syscall.Close(file))
	}
	if err != nil {
		return fmt.Errorf("cannot write the target's input: %w\n  Free some space, or set TMPDIR to another directory", err)
	}
	return nil
}

func overwrite(file int, content []byte) error {
	if n, err := syscall.Pwrite(file, content, 0); err != nil {
		return err
	} else if n < len(content) {
		return syscall.ENOSPC
	}
	return syscall.Ftruncate(file, int64(len(content)))
}

// channel is a pair of pipes to a fork server. Reads block in the kernel: Go's poller would cost two more wake-ups each.
type channel struct{ commands, answers *os.File }

// newChannel also gives the server's ends, which are closed once it has them.
func newChannel() (ours, theirs channel, err error) {
	var down, up [2]int
	if err := errors.Join(syscall.Pipe2(down[:], syscall.O_CLOEXEC), syscall.Pipe2(up[:], syscall.O_CLOEXEC)); err != nil {
		return ours, theirs, fmt.Errorf("cannot make a pipe: %w", err)
	}
	file := func(number int) *os.File { return os.NewFile(uintptr(number), "pipe") }
	return channel{file(down[1]), file(up[0])}, channel{file(down[0]), file(up[1])}, nil
}

func (c channel) close() {
	c.commands.Close()
	c.answers.Close()
}

// server is a program that has been started to take many inputs.
type server struct {
	*cell
	channel
}

// serve starts a fork server, whose pipes have the given number and the next. greet is given until startTimeout.
func (p *Program) serve(w *watchdog, number int, describe func(*cell) (launch, error), greet func(*server) error) (*server, error) {
	ours, theirs, err := newChannel()
	if err != nil {
		return nil, err
	}
	s := &server{channel: ours}
	if s.cell, err = p.newCell(); err == nil {
		var l launch
		if l, err = describe(s.cell); err == nil {
			l.files[number], l.files[number+1] = theirs.commands, theirs.answers
			err = s.start(p, l)
		} else {
			os.RemoveAll(s.dir)
		}
	}
	if theirs.close(); err != nil {
		ours.close()
		return nil, err
	}
	w.arm(s.cell, Options{Timeout: startTimeout}, func() (int, uint32) { return s.PID, 0 })
	err = greet(s)
	if fired := w.disarm(); err != nil || fired != Normal {
		s.stop()
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || fired != Normal {
			err = p.explainSilence(w.ctx, fired == TimedOut)
		}
		return nil, err
	}
	return s, nil
}

func (s *server) stop() {
	s.close()
	s.Close()
}
