package triage

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/dump"
	"github.com/memward/memward/internal/finding"
)

// StandardInput is its name among paths.
const StandardInput = "-"

// ErrNoReport is the reason for a file that has none.
var ErrNoReport = errors.New("has no crash report")

// Batch is files to read.
type Batch struct {
	Paths    []string
	Binaries *Binaries
	Jobs     int
	Progress func(done, total int)
}

// Read adds the reports at or under the paths to a pile. A file that gives none is listed, and stops nothing.
func (b Batch) Read(ctx context.Context, pile *Pile) (finding.Triaging, error) {
	files, unread := List(b.Paths)
	failures := make([]error, len(files))
	var group errgroup.Group
	var done atomic.Int64
	group.SetLimit(max(1, b.Jobs))
	for i, path := range files {
		group.Go(func() error {
			failures[i] = b.Reports(ctx, path, func(r crash.Report) { pile.Add(Sighting{Report: r, Source: path, Order: i}) })
			b.Progress(int(done.Add(1)), len(files))
			return ctx.Err()
		})
	}
	err := group.Wait()
	t := finding.Triaging{Files: len(files) + len(unread), Unread: unread}
	for i, failure := range failures {
		if failure != nil {
			t.Unread = append(t.Unread, finding.Gap{Location: finding.Location{File: files[i]}, Reason: failure.Error()})
		}
	}
	return t, err
}

// Reports visits those of one file. Its errors follow the file's name.
func (b Batch) Reports(ctx context.Context, path string, visit func(crash.Report)) error {
	if path != StandardInput && dump.Is(path) {
		d, err := b.Binaries.OpenDump(path)
		if err != nil {
			return err
		}
		defer d.Close()
		for _, r := range d.Reports {
			visit(r)
		}
		return map[bool]error{true: ErrNoReport}[len(d.Reports) == 0]
	}
	count := 0
	err := WithText(ctx, path, func(text io.Reader) error {
		return crash.Scan(text, func(r crash.Report) {
			count++
			visit(b.Binaries.Symbolise(r))
		})
	})
	if err == nil && count == 0 {
		return ErrNoReport
	}
	return err
}

// WithText opens a file, which may be gzipped or in UTF-16. Its errors follow the file's name.
func WithText(ctx context.Context, path string, use func(io.Reader) error) (err error) {
	defer func() {
		if err != nil {
			err = unreadable(err)
		}
	}()
	file := os.Stdin
	if path != StandardInput {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	var text io.Reader = interruptible{ctx, file}
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if text, err = gzip.NewReader(text); err != nil {
			return err
		}
	}
	return use(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
}

func unreadable(err error) error {
	if failure, is := errors.AsType[*fs.PathError](err); is {
		err = failure.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(into)
}

// List gives the files at or under some paths, once each. In a folder it passes over hidden folders, and pipes and devices.
func List(paths []string) (files []string, unread []finding.Gap) {
	isListed := map[string]bool{}
	add := func(path string, err error) {
		if path = filepath.Clean(path); err != nil {
			unread = append(unread, finding.Gap{Location: finding.Location{File: path}, Reason: unreadable(err).Error()})
		} else if !isListed[path] {
			files, isListed[path] = append(files, path), true
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); root == StandardInput || err == nil && !info.IsDir() {
			add(root, nil)
			continue
		}
		_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error { // its failures are listed
			var info fs.FileInfo
			if err == nil && entry.IsDir() && path != root+"/" && entry.Name()[0] == '.' {
				return fs.SkipDir
			} else if err == nil {
				info, err = os.Stat(path)
			}
			if err != nil || info.Mode().IsRegular() {
				add(path, err)
			}
			return nil
		})
	}
	return files, unread
}
