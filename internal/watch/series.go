package watch

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/finding"
)

const (
	seriesVersion = 1
	seriesDir     = "series"
	// mostSeries bounds the watches whose history is kept.
	mostSeries = 16
)

// Series is the history of one watch's top sites.
type Series struct {
	Version int `json:"version"`
	// ID sorts by the time of the start.
	ID      string    `json:"id"`
	Subject string    `json:"subject"`
	Started time.Time `json:"started"`
	// Expires is when a watch that has written no more is taken to have ended. It is zero once it has.
	Expires time.Time `json:"expires,omitzero"`
	Seconds float64   `json:"seconds"`
	// WaitSeconds is the time until there can be a verdict.
	WaitSeconds float64      `json:"wait_seconds"`
	Sites       []SiteSeries `json:"sites"`
}

// SiteSeries is a site's latest figures, and its live memory over time.
type SiteSeries struct {
	ID string `json:"id"`
	// Calls has the innermost first.
	Calls          []finding.Location `json:"calls"`
	State          string             `json:"state"`
	Probability    float64            `json:"probability"`
	BytesPerHour   int64              `json:"bytes_per_hour"`
	SecondsToLimit *int64             `json:"seconds_to_limit,omitempty"`
	// Points are seconds and live bytes.
	Points [][2]float64 `json:"points"`
}

// ReadSeries gives the histories under a watch's Dir, the latest first. It passes over what it cannot read.
func ReadSeries(dir string) (all []Series) {
	for _, path := range seriesFiles(dir) {
		data, _ := os.ReadFile(path) // another watch may have removed it
		if series, ok := parseSeries(data); ok {
			all = append(all, series)
		}
	}
	return all
}

func parseSeries(data []byte) (s Series, ok bool) {
	if json.Unmarshal(data, &s) != nil || s.Version != seriesVersion || len(s.Sites) == 0 {
		return s, false
	}
	return s, !slices.ContainsFunc(s.Sites, func(site SiteSeries) bool { return len(site.Points) == 0 })
}

// seriesFiles has the latest first.
func seriesFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, seriesDir)) // there may have been no watch
	for _, entry := range slices.Backward(entries) {
		if entry.Type()&fs.ModeType == 0 && filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(dir, seriesDir, entry.Name()))
		}
	}
	return paths
}

// makeRoomForSeries prepares the folder for one more, and removes the oldest.
func makeRoomForSeries(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, seriesDir), 0o777); err != nil {
		return err
	}
	paths := seriesFiles(dir)
	for _, old := range paths[min(len(paths), mostSeries-1):] {
		_ = os.Remove(old) // another watcher may have
	}
	return atomicfile.Write(filepath.Join(dir, seriesDir, ".gitignore"), []byte("*\n"))
}

func (s Series) save(dir string) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, seriesDir, s.ID+".json"), data)
}
