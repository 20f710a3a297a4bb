package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// loader turns units into modules.
type loader struct {
	compiler *build.Compiler
	reader   *llvm.Reader
	cache    *inputCache
	// readerIdentity changes whenever the same bitcode might be read differently.
	readerIdentity string
	scratch        string
}

// loaded is a unit's module, or the reason that it has none.
type loaded struct {
	module *ir.Module
	fault  error
}

// load reads every unit of a plan, in parallel. A unit that fails is skipped with a warning.
func (r *run) load(ctx context.Context, plan *build.Plan) (*units, error) {
	scratch, err := makeScratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	l := &loader{
		compiler:       build.NewCompiler(r.toolchain),
		reader:         llvm.NewReader(r.toolchain.LibLLVM),
		cache:          &inputCache{workspace: r.workspace, started: time.Now()},
		readerIdentity: readerIdentity(r.toolchain),
		scratch:        scratch,
	}
	defer l.reader.Close()

	results := make([]loaded, len(plan.Units))
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Settings.Jobs)
	for i, unit := range plan.Units {
		group.Go(func() (err error) {
			defer func() {
				if fault := recover(); fault != nil {
					err = fmt.Errorf("internal fault while loading %s: %v\n%s", unit.Name, fault, debug.Stack())
				}
			}()
			results[i], err = l.load(ctx, unit, strconv.Itoa(i))
			r.Observer.Progress("compiling", int(done.Add(1)), len(results))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, note := range l.compiler.Notes() {
		r.Observer.Warn(note)
	}
	return r.gather(plan, results)
}

// load returns an error only for what ends the whole job.
func (l *loader) load(ctx context.Context, unit build.Unit, name string) (loaded, error) {
	if err := ctx.Err(); err != nil {
		return loaded{}, err
	}
	key := l.cache.key(unit.Source, l.readerIdentity, l.compiler.Fingerprint(unit))
	if encoded, found := l.cache.get(ctx, key); found {
		if module, err := ir.Decode(encoded); err == nil {
			return loaded{module: module}, nil
		}
	}
	encoded, inputs, fault := l.translate(ctx, unit, filepath.Join(l.scratch, name+".bc"))
	if fault != nil {
		return loaded{fault: fault}, ctx.Err()
	}
	module, err := ir.Decode(encoded)
	if err != nil {
		return loaded{fault: fmt.Errorf("cannot read %s: %w", unit.Name, err)}, nil
	}
	return loaded{module: module}, l.cache.put(ctx, key, inputs, encoded)
}

// translate gives a unit's encoded module, and the files that it was made from.
func (l *loader) translate(ctx context.Context, unit build.Unit, bitcode string) (encoded []byte, inputs []string, err error) {
	if unit.Language == build.IR {
		bitcode, inputs = unit.Source, []string{unit.Source}
	} else {
		defer os.Remove(bitcode)
		if inputs, err = l.compiler.Compile(ctx, unit, bitcode); err != nil {
			return nil, nil, err
		}
	}
	if encoded, err = l.reader.ReadEncoded(ctx, bitcode); err != nil {
		return nil, nil, errors.New(strings.ReplaceAll(err.Error(), bitcode, unit.Name))
	}
	return encoded, inputs, nil
}

func readerIdentity(toolchain build.Toolchain) string {
	identity := fmt.Sprintln(ir.FormatVersion, toolchain.LibLLVM)
	if self, err := os.Stat("/proc/self/exe"); err == nil {
		identity += fmt.Sprintln(self.Size(), self.ModTime().UnixNano())
	}
	return identity
}

func makeScratch() (string, error) {
	dir, err := os.MkdirTemp("", "memward-")
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary directory: %w\n  Set TMPDIR to a writable directory", err)
	}
	return dir, nil
}
