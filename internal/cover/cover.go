// Package cover tells which blocks of a plain binary have run.
//
// [Patch] writes a copy with probes. Under [Run], or with [Runtime] preloaded, each process leaves a dump for each
// patched module. [Module.Read] merges dumps, and infers the blocks that have no probe from the module's [Map].
package cover

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/rewrite"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/probe"
	"github.com/memward/memward/internal/workspace"
)

// mapVersion changes with the form of a Map, and with what the analysis finds.
const mapVersion = "cover map 2"

// Store keeps analyses between commands.
type Store interface {
	Get(key workspace.Key) ([]byte, bool)
	Put(key workspace.Key, data []byte)
}

// Module is a file that has not been patched, with its analysis.
type Module struct {
	File *elfimage.File
	*Map
}

// key has a checksum too, since a stripped file has the build id of its original, but other names.
func key(file *elfimage.File) workspace.Key {
	return workspace.KeyOf(mapVersion, string(file.ID), fmt.Sprint(len(file.Data), crc32.ChecksumIEEE(file.Data)))
}

// Open analyses a file, unless the store has the result.
func Open(ctx context.Context, path string, store Store) (*Module, error) {
	file, err := rewrite.Open(path)
	if err != nil {
		return nil, err
	}
	m := &Module{file, &Map{}}
	if saved, found := store.Get(key(file)); !found || gob.NewDecoder(bytes.NewReader(saved)).Decode(m.Map) != nil || !m.isWhole() {
		plan, err := rewrite.Analyse(ctx, file)
		if err != nil {
			return nil, err
		}
		m = save(plan, store)
	}
	m.addDebugNames()
	return m, nil
}

func save(plan *rewrite.Plan, store Store) *Module {
	m := &Module{plan.File, newMap(plan.Program)}
	var saved bytes.Buffer
	_ = gob.NewEncoder(&saved).Encode(m.Map) // it is plain data
	store.Put(key(plan.File), saved.Bytes())
	return m
}

// Patched is what Patch has done.
type Patched struct {
	*Module
	Probes int
	// IsSeenLate says that the runtime will not hear when dlopen loads it.
	IsSeenLate bool
	// Unplaced is the share of the code that is in no function.
	Unplaced float64
}

// Patch writes a copy of a file with probes, and saves the analysis.
func Patch(ctx context.Context, input, output string, policy probe.Policy, store Store) (Patched, error) {
	file, err := rewrite.Open(input)
	if err != nil {
		return Patched{}, err
	}
	original, err := os.Stat(input)
	if err != nil {
		return Patched{}, err
	}
	switch present, err := os.Stat(output); {
	case err != nil:
	case os.SameFile(original, present):
		return Patched{}, fmt.Errorf("%s is the input, which is never changed: reports need it\n  Name another file with -o", output)
	case !present.Mode().IsRegular():
		return Patched{}, fmt.Errorf("%s is not a file\n  Name the patched file itself, as in: -o %s", output, filepath.Join("patched", filepath.Base(input)))
	}
	plan, err := rewrite.Analyse(ctx, file)
	if err != nil {
		return Patched{}, err
	}
	patched, err := plan.Patch(rewrite.Options{Policy: policy})
	if err != nil {
		return Patched{}, err
	}
	if err = os.MkdirAll(filepath.Dir(output), 0o777); err == nil {
		err = atomicfile.WriteAs(output, patched.Content, original.Mode().Perm()|0o600)
	}
	if err != nil {
		return Patched{}, fmt.Errorf("cannot write %s: %w\n  Check that its directory is writable, and that the disk has room", output, errors.Unwrap(err))
	}
	m := save(plan, store)
	m.addDebugNames()
	return Patched{m, len(patched.Probes), !file.IsProgram() && !plan.Imports("__gmon_start__"), plan.Unplaced()}, nil
}
