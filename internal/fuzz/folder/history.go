package folder

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/disk"
)

const (
	plotDataName   = "plot_data"
	plotDataHeader = "# relative_time, cycles_done, cur_item, corpus_count, pending_total, pending_favs, map_size, " +
		"saved_crashes, saved_hangs, max_depth, execs_per_sec, total_execs, edges_found\n"
	plotDataRow = "%d, %d, %d, %d, %d, %d, %f%%, %d, %d, %d, %f, %d, %d\n"
)

// sample is a row of plot_data.
type sample struct {
	second, cycles, current, entries, pending, pendingFavoured int
	coverage                                                   float64
	crashes, hangs, depth                                      int
	rate                                                       float64
	executions                                                 int64
	edges                                                      int
}

// Record adds a row to the history, if it is the last or enough time has passed: a hundredth of the run so far, so that
// a month takes a thousand rows.
func (f *Folder) Record(s Stats, last bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now := sample{int(s.RunTime.Seconds()), s.Cycles, s.Current, s.Entries, s.Pending, s.PendingFavoured, s.Coverage(),
		s.Crashes, s.Hangs, s.Depth, s.Rate, s.Executions, s.Edges}
	if n := len(f.history); n > 0 {
		before := f.history[n-1]
		if !last && now.second-before.second < max(1, now.second/100) {
			return
		}
		if now.second <= before.second {
			f.history = f.history[:n-1]
		}
	}
	f.history = append(f.history, now)
}

func (f *Folder) samples() []sample {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return append([]sample(nil), f.history...)
}

func (f *Folder) plotData() string {
	var text strings.Builder
	text.WriteString(plotDataHeader)
	for _, s := range f.samples() {
		fmt.Fprintf(&text, strings.ReplaceAll(plotDataRow, "%f", "%.2f"), s.second, s.cycles, s.current, s.entries, s.pending, s.pendingFavoured,
			s.coverage, s.crashes, s.hangs, s.depth, s.rate, s.executions, s.edges)
	}
	return text.String()
}

// parsePlotData passes over the lines that are no rows.
func parsePlotData(text string) (history []sample) {
	for line := range strings.Lines(text) {
		var s sample
		_, err := fmt.Sscanf(line, plotDataRow, &s.second, &s.cycles, &s.current, &s.entries, &s.pending, &s.pendingFavoured,
			&s.coverage, &s.crashes, &s.hangs, &s.depth, &s.rate, &s.executions, &s.edges)
		if err == nil && s.rate >= 0 && s.rate < 1e12 {
			history = append(history, s)
		}
	}
	return history
}

// Moment is a point on a campaign's curves.
type Moment struct {
	Seconds    int     `json:"seconds"`
	Edges      int     `json:"edges"`
	Executions int64   `json:"executions"`
	PerSecond  float64 `json:"per_second"`
	Corpus     int     `json:"corpus"`
	Crashes    int     `json:"crashes"`
	Hangs      int     `json:"hangs"`
}

// ReadHistory gives the curves of a folder, which a run may be writing.
func ReadHistory(folder string) (history []Moment, err error) {
	data, err := disk.ReadRegular(filepath.Join(folder, plotDataName))
	for _, s := range parsePlotData(string(data)) {
		history = append(history, Moment{s.second, s.edges, s.executions, s.rate, s.entries, s.crashes, s.hangs})
	}
	return history, err
}
