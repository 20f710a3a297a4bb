package execute

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/fuzz/instrument"
	"github.com/memward/memward/internal/rewrite"
	"github.com/memward/memward/internal/target"
)

const (
	buildAdvice = "If you have its source, build it with: make clean; make CC='memward cc --fuzz' CXX='memward c++ --fuzz'"
	// The target has the runtime as this file, and the patched copies as those that follow.
	runtimeFile = 128
	// memoryPath is what the kernel calls a program that is run from a file in memory.
	memoryPath = "/memfd:memward (deleted)"
)

// plainBinary is a program that was not built for fuzzing. Its runtime and its patched copies are files in memory, and
// so cannot outlive their users.
type plainBinary struct {
	runtime *os.File
	// isSanitized says that it reports its own crashes.
	isSanitized bool

	once sync.Once
	err  error
	// copies has the program's, then the libraries'.
	copies []patchedCopy
	// ownPaths are the directories in which they look for libraries, by where the originals are.
	ownPaths []string
	frame    *regexp.Regexp
}

type patchedCopy struct {
	*rewrite.Patched
	original string
	file     *os.File
	tokens   []instrument.Token
}

func newPlainBinary(isSanitized bool) (*plainBinary, error) {
	runtime, err := sealedFile([]byte(instrument.Preload()))
	return &plainBinary{runtime: runtime, isSanitized: isSanitized}, err
}

// sealedFile is one that a faulty target cannot change.
func sealedFile(content []byte) (*os.File, error) {
	file, err := memoryFile()
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(content); err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("cannot make a file in memory: %w", err)
	}
	return file, nil
}

func (b *plainBinary) close() {
	b.runtime.Close()
	for _, c := range b.copies {
		c.file.Close()
	}
}

// patch makes the copies, the first time.
func (b *plainBinary) patch(ctx context.Context, args, libraries []string) error {
	b.once.Do(func() {
		b.frame = regexp.MustCompile(`\((` + regexp.QuoteMeta(memoryPath) + `|/proc/self/fd/\d+)\+0x([0-9a-f]+)\)`)
		b.err = checkUnwrapped(args)
		if len(libraries) >= mostModules {
			b.err = fmt.Errorf("at most %d libraries can be patched", mostModules-1)
		}
		for _, path := range slices.Concat(args[:1], libraries) {
			if b.err == nil {
				b.err = b.add(ctx, path)
			}
		}
	})
	return b.err
}

// checkUnwrapped catches a command that would have the wrapper fuzzed, and not what it starts.
func checkUnwrapped(args []string) error {
	name := filepath.Base(args[0])
	if slices.Contains([]string{"env", "timeout", "nice", "nohup", "stdbuf", "taskset", "setarch"}, name) ||
		slices.Contains([]string{"sh", "bash", "dash"}, name) && slices.Contains(args, "-c") {
		return fmt.Errorf("%s starts a program that is not instrumented\n  Name a plain binary itself, so that it is patched. %s", name, buildAdvice)
	}
	return nil
}

func (b *plainBinary) add(ctx context.Context, path string) error {
	c := patchedCopy{}
	var err error
	if c.Patched, c.tokens, err = instrument.Patch(ctx, path); err != nil {
		if len(b.copies) > 0 {
			return fmt.Errorf("%w\n  --patch-library takes a library's path, as ldd shows it", err)
		}
		return fmt.Errorf("the target is not instrumented, and cannot be patched: %w\n  %s", err, buildAdvice)
	}
	if c.original, err = filepath.EvalSymlinks(path); err == nil {
		c.original, err = filepath.Abs(c.original)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(b.copies, func(other patchedCopy) bool { return other.original == c.original }) {
		return nil
	}
	// The loader takes a preloaded library for the one that is needed only by that name.
	if soname, _ := c.File().DynString(elf.DT_SONAME); len(b.copies) > 0 && len(soname) == 0 {
		return fmt.Errorf("%s has no soname, so its patched copy cannot take its place\n  Give it one: patchelf --set-soname %s %s", path, filepath.Base(path), path)
	}
	for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
		lists, _ := c.File().DynString(tag) // it may have none
		origin := strings.NewReplacer("$ORIGIN", filepath.Dir(c.original), "${ORIGIN}", filepath.Dir(c.original))
		for _, dir := range filepath.SplitList(strings.Join(lists, ":")) {
			if expanded := origin.Replace(dir); expanded != dir {
				b.ownPaths = append(b.ownPaths, expanded)
			}
		}
	}
	if c.file, err = sealedFile(c.Content); err == nil {
		c.Content, b.copies = nil, append(b.copies, c)
	}
	return err
}

func pathOf(number int) string { return fmt.Sprint("/proc/self/fd/", number) }

// equip preloads the runtime, which gives a crash its stack, and puts the copies in place of the originals if asked.
func (b *plainBinary) equip(c *target.Confined, isPatched bool) {
	if !isPatched && b.isSanitized {
		return
	}
	getenv := func(name string) string {
		if i := slices.IndexFunc(c.Env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") }); i >= 0 {
			return c.Env[i][len(name)+1:]
		}
		return ""
	}
	c.Files[runtimeFile] = b.runtime
	preloaded, variables := []string{pathOf(runtimeFile)}, []string{"MEMWARD_USERS_PRELOAD=" + getenv("LD_PRELOAD")}
	if isPatched {
		for i, patched := range b.copies {
			if c.Files[runtimeFile+1+i] = patched.file; i > 0 {
				preloaded = append(preloaded, pathOf(runtimeFile+1+i))
			}
		}
		c.Path, variables = pathOf(runtimeFile+1), append(variables, "MEMWARD_ORIGINAL="+b.copies[0].original)
		variables = append(variables, "LD_LIBRARY_PATH="+strings.Join(append(filepath.SplitList(getenv("LD_LIBRARY_PATH")), b.ownPaths...), ":"))
	}
	for _, variable := range append(variables, target.Preloading(getenv, strings.Join(preloaded, ":"))...) {
		name, _, _ := strings.Cut(variable, "=")
		c.Env = append(slices.DeleteFunc(c.Env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), variable)
	}
}

// copyAt gives the copy that the target knows by a path, or nil.
func (b *plainBinary) copyAt(path string) *patchedCopy {
	for i := range b.copies {
		if path == pathOf(runtimeFile+1+i) || i == 0 && path == memoryPath {
			return &b.copies[i]
		}
	}
	return nil
}

// describe puts a module in terms of its original.
func (b *plainBinary) describe(m Module) Module {
	if c := b.copyAt(m.Path); c != nil && len(c.Probes) == len(m.Addresses) {
		m.Path, m.Tokens = c.original, c.tokens
		for i, address := range c.Probes {
			m.Addresses[i] = uint32(address)
		}
	}
	return m
}

// translate puts a report's frames in terms of the originals.
func (b *plainBinary) translate(report string) string {
	return b.frame.ReplaceAllStringFunc(report, func(frame string) string {
		match := b.frame.FindStringSubmatch(frame)
		offset, err := strconv.ParseUint(match[2], 16, 64)
		if c := b.copyAt(match[1]); c != nil && err == nil {
			return fmt.Sprintf("(%s+%#x)", c.original, c.Original(offset))
		}
		return frame
	})
}
