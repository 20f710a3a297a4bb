package fleet

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"path"
	"runtime/debug"
	"slices"
	"time"

	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fuzz/direct"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan"
)

// analysis is a worker's part in a job's scan. It lasts from batch to batch, since loading a program takes longer than most.
type analysis struct {
	id      string
	program *ir.Program
	options scan.Options
	session *scan.Session
	// has marks the batches whose summaries the session has.
	has []bool
}

// holding gives an activity the worker's analysis, and frees that a minute after the last has ended.
func holding[T any](w *Worker, do func(context.Context, task) (T, error)) func(context.Context, task) (T, error) {
	return func(ctx context.Context, t task) (T, error) {
		w.analysing.Lock()
		defer w.analysing.Unlock()
		if w.idle != nil {
			w.idle.Stop()
		}
		defer func() {
			w.idle = time.AfterFunc(time.Minute, func() {
				w.analysing.Lock()
				defer w.analysing.Unlock()
				w.analysis = nil
				debug.FreeOSMemory()
			})
		}()
		return do(ctx, t)
	}
}

func (w *Worker) analysisOf(ctx context.Context, t task) (*analysis, error) {
	if w.analysis != nil && w.analysis.id == t.id {
		return w.analysis, nil
	}
	w.analysis = nil
	chosen, modules := t.spec.Options, make([]*ir.Module, len(t.spec.Modules))
	a := &analysis{id: t.id, options: scan.Options{Z3: w.Z3, Jobs: w.Jobs, Build: t.spec.Identity, Archives: make([][]byte, len(t.spec.Archives)),
		UncheckedMalloc: chosen.UncheckedMalloc, Loops: chosen.Loops, Search: chosen.Search, Specs: chosen.Specs, Declared: chosen.Declared}}
	err := w.fetch(ctx, t.spec.Modules, func(i int, data []byte) (err error) {
		modules[i], err = ir.Decode(data)
		return hopeless(err)
	})
	if err == nil {
		err = w.Store.GetAll(ctx, t.spec.Archives, w.warn, into(a.options.Archives))
	}
	if err != nil {
		return nil, err
	}
	a.program = ir.Link(modules, t.spec.Links)
	a.session = scan.NewSession(a.program, a.options)
	a.has, w.analysis = make([]bool, len(a.session.Batches)), a
	return a, nil
}

func into(all [][]byte) func(int, []byte) error {
	return func(i int, data []byte) error {
		all[i] = data
		return nil
	}
}

func (w *Worker) plan(ctx context.Context, t task) ([]scan.Batch, error) {
	a, err := w.analysisOf(ctx, t)
	if err != nil {
		return nil, err
	}
	for i, batch := range a.session.Batches {
		w.Log(fmt.Sprintf("%s: batch %d comes after %v, and has %d instructions", t.id, i, batch.After, batch.Size))
	}
	return a.session.Batches, nil
}

func batchOf(key string) int {
	batch := -1
	_, _ = fmt.Sscanf(path.Base(key), "%d-", &batch) // a stray file is of no batch
	return batch
}

// analyse gives the key of a batch's archive.
func (w *Worker) analyse(ctx context.Context, t task) (string, error) {
	a, err := w.analysisOf(ctx, t)
	if err != nil {
		return "", err
	}
	isWanted := func(batch int) bool { return batch >= 0 && a.session.Needs(t.Number, batch) && !a.has[batch] }
	var keys []string
	for batch := range t.Number {
		if isWanted(batch) {
			keys, err = w.Store.List(ctx, job.Summaries(t.id))
			break
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !isWanted(batchOf(key)) })
	archives := make([][]byte, len(keys))
	if err == nil {
		err = w.Store.GetAll(ctx, keys, w.warn, into(archives))
	}
	if err != nil {
		return "", err
	}
	for i, archive := range archives {
		a.session.Add(archive)
		a.has[batchOf(keys[i])] = true
	}
	archive, err := a.session.Analyse(ctx, t.Number)
	if err != nil {
		w.analysis = nil
		return "", err
	}
	a.has[t.Number] = true
	return w.Store.Put(ctx, fmt.Sprint(job.Summaries(t.id), t.Number, "-"), archive)
}

// aim puts the batches together, and gives the key of the map that leads to the suspects.
func (w *Worker) aim(ctx context.Context, t task) (string, error) {
	a, err := w.analysisOf(ctx, t)
	if err != nil {
		return "", err
	}
	w.analysis = nil
	archives, err := summariesOf(ctx, w.Store, t.id, w.warn)
	if err != nil {
		return "", err
	}
	a.options.Archives, a.options.Calls = append(a.options.Archives, archives...), true
	result, err := scan.Run(ctx, a.program, a.options)
	if err != nil {
		return "", err
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(direct.New(a.program, result.Flow, result.Findings, result.Verdicts).AlsoAt(t.spec.Paths.Own)); err != nil {
		return "", hopeless(err)
	}
	return w.Store.PutOnce(ctx, job.Files, data.Bytes())
}
