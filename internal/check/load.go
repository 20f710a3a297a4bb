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
	isCold         bool
}

// loaded is a unit's module, or the reason that it has none.
type loaded struct {
	module *ir.Module
	fault  error
	// uncached is why the module could not be stored.
	uncached error
}

// load reads every unit of a plan, in parallel. A unit that fails is skipped with a warning.
func (r *run) load(ctx context.Context, plan *build.Plan) (*units, error) {
	scratch, remove, err := makeScratch(ctx)
	if err != nil {
		return nil, err
	}
	defer remove()
	l := &loader{
		compiler:       build.NewCompiler(r.toolchain),
		reader:         llvm.NewReader(r.toolchain.LibLLVM),
		cache:          &inputCache{workspace: r.workspace, started: time.Now(), past: r.past},
		readerIdentity: readerIdentity(r.toolchain),
		scratch:        scratch,
		isCold:         r.isCold,
	}
	defer l.reader.Close()
	if r.past != nil {
		l.compiler.Overlay = r.past.overlay
	}

	results := make([]loaded, len(plan.Units))
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Settings.Jobs)
	for i, unit := range plan.Units {
		group.Go(func() error {
			results[i] = l.load(ctx, unit, strconv.Itoa(i))
			r.warnOfCache(ctx, results[i].uncached)
			r.Observer.Progress("compiling", int(done.Add(1)), len(results))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if r.past == nil {
		for _, note := range l.compiler.Notes() {
			r.Observer.Warn(note)
		}
	}
	return r.gather(plan, results, l.cache)
}

func (l *loader) load(ctx context.Context, unit build.Unit, name string) (result loaded) {
	defer func() {
		if fault := recover(); fault != nil {
			result = loaded{fault: fmt.Errorf("internal fault while loading %s: %v\n  Please report it, with this trace:\n%s", unit.Name, fault, debug.Stack())}
		}
	}()
	if err := ctx.Err(); err != nil {
		return loaded{fault: err}
	}
	key := l.cache.key(unit.Source, l.readerIdentity, l.compiler.Fingerprint(unit))
	if encoded, found := l.cache.get(ctx, key); found && !l.isCold {
		if module, err := ir.Decode(encoded); err == nil {
			return loaded{module: module}
		}
	}
	encoded, inputs, fault := l.translate(ctx, unit, filepath.Join(l.scratch, name+".bc"))
	if fault != nil {
		return loaded{fault: fault}
	}
	module, err := ir.Decode(encoded)
	if err != nil {
		return loaded{fault: fmt.Errorf("cannot read %s: %w", unit.Name, err)}
	}
	return loaded{module: module, uncached: l.cache.put(ctx, key, inputs, encoded)}
}

// translate gives a unit's encoded module, and the files that it was made from.
func (l *loader) translate(ctx context.Context, unit build.Unit, bitcode string) (encoded []byte, inputs build.Inputs, err error) {
	if unit.Language == build.IR {
		bitcode, inputs.Read = l.cache.past.source(unit.Source), []string{unit.Source}
	} else {
		defer os.Remove(bitcode)
		if inputs, err = l.compiler.Compile(ctx, unit, bitcode); err != nil {
			return nil, inputs, err
		}
	}
	if encoded, err = l.reader.ReadEncoded(ctx, bitcode); err != nil {
		return nil, inputs, errors.New(strings.ReplaceAll(err.Error(), bitcode, unit.Name))
	}
	return encoded, inputs, nil
}

func readerIdentity(toolchain build.Toolchain) string {
	return fmt.Sprintln(ir.FormatVersion, toolchain.LibLLVM) + ownIdentity()
}

// makeScratch makes a temporary directory. It is also removed when ctx ends, in case the job is stuck and never returns.
func makeScratch(ctx context.Context) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("", "memward-")
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a temporary directory: %w\n  Set TMPDIR to a writable directory", err)
	}
	stop := context.AfterFunc(ctx, func() { os.RemoveAll(dir) })
	return dir, func() {
		stop()
		os.RemoveAll(dir)
	}, nil
}
