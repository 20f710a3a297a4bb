package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

const formatVersion = 1

// set is the file of confirmed mutants.
type set struct {
	Version int      `json:"version"`
	Seed    uint64   `json:"seed"`
	Mutants []mutant `json:"mutants"`
}

type mutant struct {
	Program  string `json:"program"`
	Operator string `json:"operator"`
	File     string `json:"file"`
	Edits    []edit `json:"edits"`
	// Kind and Where are ASan's.
	Kind  finding.Kind `json:"kind"`
	Where string       `json:"where"`
}

type edit struct {
	Line int    `json:"line"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func (m mutant) String() string {
	text := fmt.Sprintf("%s %s %s", m.Program, m.Operator, m.File)
	for _, e := range m.Edits {
		text += fmt.Sprintf(" %d: `%s` -> `%s`", e.Line, strings.TrimSpace(e.Old), strings.TrimSpace(e.New))
	}
	return text
}

// within does some work while the mutant is planted in a tree.
func (m mutant) within(dir string, work func() error) error {
	path := filepath.Join(dir, m.File)
	original, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	s := newSource(string(original))
	for _, e := range m.Edits {
		if e.Line < 1 || e.Line >= len(s) || s[e.Line] != e.Old {
			return fmt.Errorf("%s was planted in another version of the program", m)
		}
		s[e.Line] = e.New
	}
	if err := os.WriteFile(path, []byte(strings.Join(s[1:], "\n")), 0o644); err != nil {
		return err
	}
	return errors.Join(work(), os.WriteFile(path, original, 0o644))
}

func readSet(path string) (s set, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	if json.Unmarshal(text, &s) != nil || s.Version != formatVersion {
		return s, fmt.Errorf("%s is not a file of mutants of version %d", path, formatVersion)
	}
	return s, nil
}

// sample chooses n mutants by the set's own seed, or all for 0. A larger sample starts with a smaller one.
func (s set) sample(n int) []mutant {
	if n <= 0 {
		return s.Mutants
	}
	chosen := slices.Clone(s.Mutants)
	shuffle(chosen, s.Seed)
	return chosen[:min(n, len(chosen))]
}

func shuffle(mutants []mutant, seed uint64) {
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
}

func (s set) write(path string) error {
	text, err := json.MarshalIndent(s, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
