package execute

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/memward/memward/internal/target"
)

// Names that a program is unlikely to use for files of its own.
const inputName, logName = ".memward-input", ".memward-report"

// cell is a confined process with its scratch directory.
type cell struct {
	*target.Process
	dir string
	// own names what was in the directory before the first input.
	own []string
	// litters says that inputs leave files, so that there has to be a sweep after each.
	litters bool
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
	c := &cell{dir: dir, own: []string{inputName}}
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
	// isPatched runs the patched copies of a plain binary.
	isPatched bool
}

func (c *cell) start(p *Program, l launch) (err error) {
	args := slices.Concat(p.Args, l.moreArgs)
	for i, arg := range args[1:] {
		if strings.HasPrefix(arg, "../") {
			arg = filepath.Join(p.Dir, arg)
		}
		args[i+1] = strings.ReplaceAll(arg, InputMark, c.inputPath())
	}
	confined := target.Confined{
		Args: args, Env: c.environment(p, l), Scratch: c.dir, Writable: p.Writable, Files: l.files, CPU: l.cpu, Confinement: p.Confinement,
	}
	if p.binary != nil {
		p.binary.equip(&confined, l.isPatched)
	}
	c.Process, err = confined.Start()
	return err
}

// keepFiles spares from sweeps what the program has made as it started.
func (c *cell) keepFiles() {
	entries, _ := os.ReadDir(c.dir) // the program may have made that impossible
	for _, entry := range entries {
		c.own = append(c.own, entry.Name())
	}
}

// sweep removes the files that inputs have made. It is for when none of their processes is left.
func (c *cell) sweep() {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if !slices.Contains(c.own, entry.Name()) && !strings.HasPrefix(entry.Name(), logName) {
			c.litters = true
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
