package folder

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/fuzz/corpus"
)

// Stats is how a run stands. Its totals include those of the runs that it resumes.
type Stats struct {
	corpus.Census
	Mode    string
	Threads int
	// Started is when this run began. LastFind, LastCrash and LastHang are zero until it has had one.
	Started, LastFind, LastCrash, LastHang time.Time
	RunTime                                time.Duration
	Executions, ExecutionsSinceCrash       int64
	// Rate is executions a second, of late.
	Rate float64
	// Found counts the entries that this run has added by mutation.
	Found, AllEdges, VariableEdges int
	// Crashes and Hangs count distinct bugs, and Failures all the inputs that showed one.
	Crashes, Hangs    int
	Failures          int64
	CyclesWithoutFind int
	Timeout, Slowest  time.Duration
	Tokens            int
	// Comparing and Trimming are the time that those stages have had.
	Comparing, Trimming time.Duration
}

// Stability is the percentage of the edges reached that behave the same for the same input.
func (s Stats) Stability() float64 { return 100 - percent(min(s.VariableEdges, s.Edges), s.Edges) }

// Coverage is the percentage of all edges that were reached.
func (s Stats) Coverage() float64 { return percent(s.Edges, s.AllEdges) }

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(1, whole)) }

// SaveSetup records the target's command line, and memward's own with the settings that it came to.
func (f *Folder) SaveSetup(target []string, settings map[string]any) error {
	setup := "# environment variables:\n"
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		setup += name + "=" + ShellWords(fmt.Sprint(settings[name])) + "\n"
	}
	setup += "# command line:\n" + ShellWords(os.Args...) + "\n"
	return cmp.Or(f.write([]byte(strings.Join(target, "\n")+"\n"), "cmdline"), f.write([]byte(setup), "fuzzer_setup"))
}

// ShellWords quotes words for a shell.
func ShellWords(words ...string) string {
	quoted, plain := make([]string, len(words)), regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	for i, word := range words {
		if quoted[i] = word; !plain.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// SaveStats writes fuzzer_stats, plot_data and fuzz_bitmap as AFL++ does. seen has each edge's classes of count.
func (f *Folder) SaveStats(s Stats, program string, seen []byte) error {
	untouched := make([]byte, len(seen))
	for i, classes := range seen {
		untouched[i] = ^classes
	}
	return cmp.Or(f.write([]byte(aflStats(s, program)), "fuzzer_stats"), f.write([]byte(f.plotData()), plotDataName), f.write(untouched, "fuzz_bitmap"))
}

func aflStats(s Stats, program string) string {
	// afl-whatsup runs the file as a script.
	harmless := func(text string) string { return regexp.MustCompile(`[^\w @+=:,./-]`).ReplaceAllString(text, "_") }
	unix := func(t time.Time) int64 { return max(0, t.Unix()) }
	seconds := func(d time.Duration) int64 { return int64(d.Seconds()) }
	sinceFind := time.Since(s.Started)
	if !s.LastFind.IsZero() {
		sinceFind = time.Since(s.LastFind)
	}
	var text strings.Builder
	for _, row := range [][2]any{
		{"start_time", unix(s.Started)}, {"last_update", unix(time.Now())}, {"run_time", seconds(s.RunTime)}, {"fuzzer_pid", os.Getpid()},
		{"cycles_done", s.Cycles}, {"cycles_wo_finds", s.CyclesWithoutFind}, {"time_wo_finds", seconds(sinceFind)},
		{"fuzz_time", seconds(s.RunTime)}, {"calibration_time", 0}, {"cmplog_time", seconds(s.Comparing)}, {"sync_time", 0}, {"trim_time", seconds(s.Trimming)},
		{"execs_done", s.Executions}, {"execs_per_sec", fmt.Sprintf("%.2f", float64(s.Executions)/max(s.RunTime.Seconds(), 1e-3))},
		{"execs_ps_last_min", fmt.Sprintf("%.2f", s.Rate)},
		{"corpus_count", s.Entries}, {"corpus_favored", s.Favoured}, {"corpus_found", s.Found}, {"corpus_imported", 0},
		{"max_depth", s.Depth}, {"cur_item", s.Current}, {"pending_favs", s.PendingFavoured}, {"pending_total", s.Pending},
		{"stability", fmt.Sprintf("%.2f%%", s.Stability())}, {"bitmap_cvg", fmt.Sprintf("%.2f%%", s.Coverage())},
		{"saved_crashes", s.Crashes}, {"saved_hangs", s.Hangs},
		{"last_find", unix(s.LastFind)}, {"last_crash", unix(s.LastCrash)}, {"last_hang", unix(s.LastHang)},
		{"execs_since_crash", s.ExecutionsSinceCrash}, {"exec_timeout", s.Timeout.Milliseconds()}, {"slowest_exec_ms", s.Slowest.Milliseconds()},
		{"cpu_affinity", -1}, {"edges_found", s.Edges}, {"total_edges", s.AllEdges}, {"var_byte_count", s.VariableEdges}, {"auto_dict_entries", s.Tokens},
		{"afl_banner", harmless(filepath.Base(program))}, {"afl_version", "memward"}, {"target_mode", harmless(s.Mode)},
		{"command_line", harmless(strings.Join(os.Args, " "))},
	} {
		fmt.Fprintf(&text, "%-18s: %v\n", row[0], row[1])
	}
	return text.String()
}
