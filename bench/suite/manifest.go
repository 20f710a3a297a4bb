// Package suite describes labelled test suites for analysers: as a manifest,
// as a folder of marked source files, or as a checkout of Juliet.
package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Version is the manifest format's.
const Version = 1

// Label says whether a program has a bug.
type Label string

// The labels.
const (
	Bad  Label = "bad"
	Good Label = "good"
)

// Case is one program to analyse.
type Case struct {
	// Name is shared by the bad and the good form of a test, which are sampled together.
	Name string `json:"name"`
	// Group is the row of the results. It defaults to the first kind.
	Group string   `json:"group,omitempty"`
	Files []string `json:"files"`
	// Support files are given only to tools that look across files.
	Support []string `json:"support,omitempty"`
	Flags   []string `json:"flags,omitempty"`
	Expect  Label    `json:"expect"`
	// Kinds are the kinds of finding that count.
	Kinds []string `json:"kinds"`
	// Line, if set, is a line of the first file that a finding must be at or pass through.
	Line int `json:"line,omitempty"`

	// Marks, in a marked file, stand in for Expect, Kinds and Line.
	Marks []Mark `json:"-"`
}

// Suite is a list of cases, whose paths and flags are relative to a directory.
type Suite struct {
	Directory string
	Cases     []Case
}

type header struct {
	Manifest int `json:"manifest"`
}

// Load reads a manifest, or a folder of marked files.
func Load(path string) (Suite, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Suite{}, err
	}
	if info.IsDir() {
		cases, err := readMarkedFolder(path)
		return Suite{path, cases}, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return Suite{}, err
	}
	cases, err := parseManifest(content)
	if err != nil {
		return Suite{}, fmt.Errorf("%s: %w", path, err)
	}
	return Suite{filepath.Dir(path), cases}, nil
}

func parseManifest(content []byte) (cases []Case, err error) {
	lines := bytes.Split(content, []byte("\n"))
	var h header
	if err := decodeStrictly(lines[0], &h); err != nil || h.Manifest != Version {
		return nil, fmt.Errorf(`the first line must be {"manifest":%d}`, Version)
	}
	for i, line := range lines[1:] {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var c Case
		if err = decodeStrictly(line, &c); err == nil {
			err = c.check()
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+2, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func decodeStrictly(line []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if decoder.More() {
		return errors.New("a line holds one object")
	}
	return nil
}

func (c Case) check() error {
	switch {
	case c.Name == "" || len(c.Files) == 0 || len(c.Kinds) == 0:
		return errors.New(`a case needs "name", "files" and "kinds"`)
	case c.Expect != Bad && c.Expect != Good:
		return errors.New(`"expect" must be "bad" or "good"`)
	}
	return nil
}

// Write writes a manifest.
func Write(w io.Writer, cases []Case) error {
	encoder := json.NewEncoder(w)
	if err := encoder.Encode(header{Version}); err != nil {
		return err
	}
	for _, c := range cases {
		if err := encoder.Encode(c); err != nil {
			return err
		}
	}
	return nil
}
