package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/workspace"
)

const (
	proofVersion = 1
	// proofFolder, in the workspace, has a folder for each id. It outlasts the finding, which is how one is known to come back.
	proofFolder           = "proofs"
	proofName, proofInput = "proof.json", "input"
)

// rerun is how to see a bug again. One of Args, Script and Recipe is set.
type rerun struct {
	Dir string `json:"dir,omitempty"`
	// Build, if set, is run first from BuildDir, and all is then run in a copy of the tree. IsPlain keeps its own compiler.
	Build    string   `json:"build,omitempty"`
	BuildDir string   `json:"build_dir,omitempty"`
	IsPlain  bool     `json:"plain,omitempty"`
	Args     []string `json:"args,omitempty"`
	Script   string   `json:"script,omitempty"`
	Recipe   *recipe  `json:"recipe,omitempty"`
	// IsSanitized says that the program of Args had a sanitizer.
	IsSanitized bool `json:"sanitized,omitempty"`
	// Limits is set if Args are given the proof's input, and otherwise Options may be.
	Limits  *limits         `json:"limits,omitempty"`
	Options []target.Option `json:"options,omitempty"`
}

type limits struct {
	Timeout  time.Duration `json:"timeout_ns"`
	Memory   int64         `json:"memory"`
	Writable []string      `json:"writable,omitempty"`
}

func (r rerun) ofTarget(args []string, t fuzz.Target) rerun {
	r.Args, r.Limits = args, &limits{t.Timeout, t.MemoryLimit, t.Writable}
	return r.noteSanitizer()
}

// noteSanitizer is for a program that the user builds.
func (r rerun) noteSanitizer() rerun {
	r.IsSanitized = r.Build == "" && r.hasSanitizer()
	return r
}

func (r rerun) hasSanitizer() bool {
	if strings.Contains(r.Args[0], "/") && !filepath.IsAbs(r.Args[0]) {
		return execute.HasSanitizer(filepath.Join(r.Dir, r.Args[0]))
	}
	return execute.HasSanitizer(r.Args[0])
}

// worth ranks proofs: an input is the best, since it is quick and comes from outside.
func (r rerun) worth() int {
	switch {
	case r.Limits != nil:
		return 3
	case r.Args != nil || r.Script != "":
		return 2
	case r.Recipe != nil:
		return 1
	}
	return 0
}

// proof is a bug as a run has shown it, and how to run that again.
type proof struct {
	Version int `json:"version"`
	rerun
	// Finding has the id, and the run's one piece of evidence. Key and Run are those of its command.
	Finding finding.Finding `json:"finding"`
	Key     string          `json:"key"`
	Run     finding.Run     `json:"run"`
	// IsFixed says that the latest repro did not show it.
	IsFixed bool `json:"fixed,omitempty"`
}

func proofDir(s *settings.Settings, id string) string {
	return filepath.Join(s.Workspace, proofFolder, filepath.Base(id))
}

// checkID refuses one that is no plain name: it may come from a stranger's baseline.
func checkID(id string) error {
	if !regexp.MustCompile(`^\w[\w-]{0,63}$`).MatchString(id) {
		return fmt.Errorf("cannot keep a proof for the id '%s'", id)
	}
	return nil
}

func makeProofDir(s *settings.Settings, id string) (string, error) {
	if err := checkID(id); err != nil {
		return "", err
	}
	if _, err := workspace.Folder(s.Workspace, proofFolder); err != nil {
		return "", err
	}
	if info, err := os.Lstat(proofDir(s, id)); err == nil && !info.IsDir() {
		os.Remove(proofDir(s, id))
	}
	return proofDir(s, id), os.MkdirAll(proofDir(s, id), 0o777)
}

func parseProof(data []byte) (p proof, err error) {
	switch err := json.Unmarshal(data, &p); {
	case err == nil && p.Version > proofVersion:
		return p, errors.New("a newer memward wrote it")
	case err != nil || p.Version < 1 || p.worth() == 0 || p.Limits != nil && len(p.Args) == 0 || p.Args != nil && len(p.Args) == 0 ||
		len(p.Finding.Evidence) != 1 || !slices.Contains(finding.Kinds(), p.Finding.Kind):
		return p, errors.New("it is damaged")
	}
	return p, nil
}

func readProof(s *settings.Settings, id string) (proof, error) {
	path := filepath.Join(proofDir(s, id), proofName)
	data, err := os.ReadFile(path)
	if err != nil {
		return proof{}, err
	}
	p, err := parseProof(data)
	if p.Finding.ID = id; err != nil {
		err = fmt.Errorf("cannot read %s: %w", path, err)
	}
	return p, err
}

func (p proof) write(s *settings.Settings) error {
	data, err := json.MarshalIndent(p, "", " ")
	if err != nil {
		return err
	}
	return writeIfChanged(filepath.Join(proofDir(s, p.Finding.ID), proofName), append(data, '\n'))
}

func writeIfChanged(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return atomicfile.Write(path, data)
}

// keepProofs keeps one for each finding of the latest run that has no better.
func (v *verdict) keepProofs(report finding.Report) (err error) {
	if !v.keepsProofs {
		return nil
	}
	for _, f := range report.Findings[:min(len(report.Findings), mostSightings)] {
		at := slices.IndexFunc(v.latest.Sightings, func(s sighting) bool {
			own := s.Finding.Evidence[0]
			return slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool {
				return !own.Flaky && e.Command == own.Command && e.Input == own.Input && slices.Equal(e.Trace, own.Trace)
			})
		})
		if old, missing := readProof(v.Settings, f.ID); at >= 0 && (missing != nil || old.worth() <= v.rerun.worth()) {
			p := proof{proofVersion, v.rerun, v.latest.Sightings[at].Finding, v.latest.Key, v.latest.Latest, old.IsFixed}
			p.Finding.ID = f.ID
			err = errors.Join(err, p.keep(v.Settings))
		}
	}
	return err
}

// keep copies the input, which the fuzzer's folder may not keep.
func (p proof) keep(s *settings.Settings) error {
	dir, err := makeProofDir(s, p.Finding.ID)
	if from, to := p.Finding.Evidence[0].Input, filepath.Join(dir, proofInput); err == nil && p.Limits != nil && from != to {
		var input []byte
		if input, err = os.ReadFile(from); err == nil {
			err = errors.Join(writeIfChanged(to, input), os.RemoveAll(to+folder.EarlierSuffix))
		}
		if err == nil && !gone(from+folder.EarlierSuffix) {
			err = os.CopyFS(to+folder.EarlierSuffix, os.DirFS(from+folder.EarlierSuffix))
		}
	}
	if err != nil {
		return err
	}
	return p.write(s)
}
