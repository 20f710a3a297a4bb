// Package baseline reads and writes the committed file of accepted findings.
package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/finding"
)

const version = 1

// Entry is an accepted finding. Its paths are absolute in memory, and relative to the file on disk.
type Entry struct {
	ID       string       `json:"id"`
	Kind     finding.Kind `json:"kind"`
	File     string       `json:"file"`
	Function string       `json:"function"`
	// Code is the finding's line, without comments.
	Code    string `json:"code"`
	Context string `json:"context"`
	// Via lists the other files that its trace passes through.
	Via []string `json:"via,omitempty"`
	// Through lists the other functions that its trace passes through.
	Through []string `json:"through,omitempty"`
	// Reason is the user's own note.
	Reason string `json:"reason,omitempty"`
}

// Identity is what recognises the entry's finding in a scan.
func (e Entry) Identity() finding.Identity {
	return finding.Identity{ID: e.ID, Fingerprint: finding.Fingerprint(e.Kind, e.Function, e.Code), File: e.File, Context: e.Context}
}

func (e Entry) withPaths(rename func(string) string) Entry {
	e.File, e.Via = rename(e.File), slices.Clone(e.Via)
	for i, path := range e.Via {
		e.Via[i] = rename(path)
	}
	return e
}

type document struct {
	Version  int     `json:"version"`
	Accepted []Entry `json:"accepted"`
}

// Read loads a baseline. A file that does not exist accepts nothing.
func Read(path string) ([]Entry, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	return parse(path, data)
}

func parse(path string, data []byte) ([]Entry, error) {
	const remedy = "\n  Repair it (is a merge unfinished?), or delete it, scan, and run: memward baseline"
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	var file document
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: the baseline is not valid JSON: %w"+remedy, path, line, err)
	}
	switch {
	case file.Version > version:
		return nil, fmt.Errorf("%s: the baseline has version %d, and this memward reads %d\n  Upgrade memward", path, file.Version, version)
	case err != nil:
		return nil, fmt.Errorf("%s: not a baseline: %w"+remedy, path, err)
	case file.Version != version || file.Accepted == nil:
		return nil, fmt.Errorf("%s: not a baseline: \"version\" or \"accepted\" is missing"+remedy, path)
	}
	for i, entry := range file.Accepted {
		if entry.ID == "" || entry.Kind == "" || entry.File == "" {
			return nil, fmt.Errorf("%s: entry %d of the baseline lacks its id, kind or file"+remedy, path, i+1)
		}
		file.Accepted[i] = entry.withPaths(func(name string) string {
			if filepath.IsAbs(name) {
				return name
			}
			return filepath.Join(filepath.Dir(path), name)
		})
	}
	return file.Accepted, nil
}

// Write saves a baseline, in an order that does not change as lines move.
func Write(path string, entries []Entry) error {
	file := document{Version: version, Accepted: []Entry{}}
	for _, entry := range entries {
		file.Accepted = append(file.Accepted, entry.withPaths(func(name string) string {
			relative, _ := filepath.Rel(filepath.Dir(path), name)
			return cmp.Or(relative, name)
		}))
	}
	slices.SortFunc(file.Accepted, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Function, b.Function), cmp.Compare(a.ID, b.ID))
	})
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(file); err != nil {
		return err
	}
	if err := atomicfile.Write(path, text.Bytes()); err != nil {
		return fmt.Errorf("cannot write the baseline %s: %w\n  Check that its directory exists and is writable", path, errors.Unwrap(err))
	}
	return nil
}
