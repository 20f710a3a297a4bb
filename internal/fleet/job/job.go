// Package job is what a submitter and its workers agree on: a job's description, where its files are in the bucket, and
// the workflow that Temporal runs for it.
package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/memward/memward/internal/fuzz/corpus"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/scan"
)

// Version is that of a Spec, and of all that the workflow and its activities pass.
const Version = 1

// Spec describes a job. It is a file of the bucket, and names others by their keys.
type Spec struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	// Identity is that of the submitter's memward-fleet and Z3. The summaries of any other would be of no use to it.
	Identity string `json:"identity"`

	Modules []string `json:"modules"`
	Links   [][]int  `json:"links"`
	Options Options  `json:"options"`
	// Archives are earlier analyses.
	Archives []string `json:"archives,omitempty"`

	Paths   mirror.Paths `json:"paths"`
	Targets []Target     `json:"targets,omitempty"`
	Seed    uint64       `json:"seed"`
}

// Options are those of scan that bear on its findings.
type Options struct {
	UncheckedMalloc bool               `json:"unchecked_malloc"`
	Loops           int                `json:"loops"`
	Search          string             `json:"search"`
	Specs           []string           `json:"specs,omitempty"`
	Declared        []scan.Declaration `json:"declared,omitempty"`
}

// Target is a program to fuzz. Its paths are from the top of the tree.
type Target struct {
	Name string `json:"name"`
	// Files are the program, its libraries and what its arguments name.
	Files []File `json:"files"`
	Dir   string `json:"dir"`
	// Args have Tree where the top of the tree goes.
	Args         []string `json:"args"`
	Libraries    []string `json:"library_dirs,omitempty"`
	Dictionaries []string `json:"dictionaries,omitempty"`

	Timeout     time.Duration `json:"timeout_ns"`
	MemoryLimit int64         `json:"memory_limit"`
	MaxLen      int           `json:"max_len"`
	Reuse       bool          `json:"reuse"`
	Order       corpus.Order  `json:"order"`
	Energy      corpus.Energy `json:"energy"`
}

// Tree stands for the top of the tree in a target's arguments.
const Tree = "@TREE@"

// File is one of a target's.
type File struct {
	Path string `json:"path"`
	Key  string `json:"key"`
}

// Parse refuses a description that would have a worker write outside its own folder.
func Parse(data []byte) (s Spec, err error) {
	if err := json.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("the job's description is damaged: %w", err)
	}
	if s.Version != Version {
		return s, fmt.Errorf("the job has version %d, and this memward-fleet reads %d", s.Version, Version)
	}
	if slices.ContainsFunc(slices.Concat(s.Links...), func(module int) bool { return module < 0 || module >= len(s.Modules) }) {
		return s, errors.New("the job's description links a module that it does not have")
	}
	for _, t := range s.Targets {
		paths := slices.Concat([]string{t.Dir}, t.Libraries, t.Dictionaries)
		for _, file := range t.Files {
			paths = append(paths, file.Path)
		}
		if at := slices.IndexFunc(paths, func(path string) bool { return !filepath.IsLocal(path) }); at >= 0 {
			return s, fmt.Errorf("the target %s names '%s', which is outside its tree", t.Name, paths[at])
		} else if len(t.Args) == 0 {
			return s, fmt.Errorf("the target %s has no command", t.Name)
		}
	}
	return s, nil
}

// Files is the prefix of modules, programs, descriptions and whole archives, which jobs share.
const Files = "files/"

// Corpus is the prefix of a target's inputs, which outlast a job.
func Corpus(project, target string) string { return "projects/" + project + "/corpus/" + target + "/" }

// Cache is the name that stands for a project's latest archive.
func Cache(project, settings string) string { return "projects/" + project + "/summaries/" + settings }

// Summaries is the prefix of a job's archives. Each has its batch's number and a dash before its hash.
func Summaries(id string) string { return "jobs/" + id + "/summaries/" }

// The stages of a crash. Each has its bug's name and a dash before its hash.
const (
	// Seen is an input that has not been shown to fail every time, Found one that has, and Triaged one that has been minimised.
	Seen, Found, Triaged = "seen", "found", "triaged"
	// Earlier holds, as JSON, the inputs that must run before it.
	Earlier = "earlier"
)

// Crashes is the prefix of a target's crashes, at all stages.
func Crashes(id, target string) string { return "jobs/" + id + "/crashes/" + target + "/" }
