package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// entry names a trial.
type entry struct {
	Program    string        `json:"program"`
	Contestant string        `json:"contestant"`
	Trial      int           `json:"trial"`
	Limit      time.Duration `json:"limit_ns"`
}

func (e entry) String() string {
	return fmt.Sprintf("%s, %s, trial %d", e.Program, e.Contestant, e.Trial)
}

// result is what a finished trial came to.
type result struct {
	entry
	// Found has the seconds to each bug that an input showed.
	Found map[string]float64 `json:"found"`
	// Unannounced are those of them for which memward saved an input but printed no confirmation.
	Unannounced []string `json:"unannounced,omitempty"`
	// Verdicts counts the inputs by what the judge said.
	Verdicts map[string]int `json:"verdicts"`
	// Confirmations counts the inputs that memward announced, and Reproduced those that fail at every replay.
	Confirmations int     `json:"confirmations"`
	Reproduced    int     `json:"reproduced"`
	BuildSeconds  float64 `json:"build_seconds"`
}

func (l lab) resultsFile() string { return filepath.Join(l.dir, "results.jsonl") }

func (l lab) record(r result) error {
	file, err := os.OpenFile(l.resultsFile(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}

func (l lab) results() (map[entry]result, error) {
	content, err := os.ReadFile(l.resultsFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	results := map[entry]result{}
	for line := range bytes.Lines(content) {
		var r result
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s: %w", l.resultsFile(), err)
		}
		results[r.entry] = r
	}
	return results, nil
}
