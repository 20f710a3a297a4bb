package settings

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// LongestInput is the most that --max-len may be: what the memory shared with a target takes.
const LongestInput = 16 << 20

// Fuzz says how fuzz works.
type Fuzz struct {
	Mutator, Energy, SeedSort string
	// Threads and Time are 0 unless they were chosen.
	Threads       int
	Time, Timeout time.Duration
	MaxLen        int
}

func defaultFuzz() Fuzz {
	return Fuzz{Mutator: "afl", Energy: "coverage-based", SeedSort: "heuristic", Timeout: time.Second, MaxLen: 1 << 20}
}

// FuzzOptions lists the settings of Fuzz.
func FuzzOptions() []Option {
	choose := func(what string, into func(*Fuzz) *string, choices ...string) func(*Settings, value) error {
		return func(s *Settings, v value) (err error) {
			v.words = []string{strings.ReplaceAll(strings.TrimSpace(v.text()), "_", "-")}
			*into(&s.Fuzz), err = parseChoice(v, what, choices...)
			return err
		}
	}
	return []Option{
		{Name: "mutator", Short: "m", Alias: "MUTATOR_TYPE", Help: "change inputs by `KIND`: afl (default) or random",
			set: choose("mutator", func(f *Fuzz) *string { return &f.Mutator }, "afl", "random")},
		{Name: "energy", Short: "e", Alias: "ENERGY_SCHEDULER_TYPE", Help: "give inputs time by `RULE`: basic or coverage-based (default)",
			set: choose("energy", func(f *Fuzz) *string { return &f.Energy }, "basic", "coverage-based")},
		{Name: "seed-sort", Alias: "SEED_SORTER_TYPE", Help: "take inputs in `ORDER`: fifo, coverage, execution-time or heuristic (default)",
			set: choose("order", func(f *Fuzz) *string { return &f.SeedSort }, "fifo", "coverage", "execution-time", "heuristic")},
		{Name: "threads", Short: "j", Alias: "NUM_THREADS", Help: "run `N` targets at once (default: the CPUs available)",
			set: func(s *Settings, v value) (err error) { s.Fuzz.Threads, err = parseCount(v, 1024); return err }},
		{Name: "time", Short: "t", Alias: "DURATION_MINUTES", Help: "stop after `TIME`: minutes, or such as 30s or 2h (default: at Ctrl-C)",
			set: func(s *Settings, v value) (err error) { s.Fuzz.Time, err = parseTime(v, "m", 0); return err }},
		{Name: "timeout", Alias: "TIMEOUT", Help: "call an input a hang after `TIME`: seconds, or such as 200ms (default 1)",
			set: func(s *Settings, v value) (err error) {
				s.Fuzz.Timeout, err = parseTime(v, "s", time.Millisecond)
				return err
			}},
		{Name: "max-len", Help: "make inputs of at most `BYTES` (default 1048576)",
			set: func(s *Settings, v value) (err error) { s.Fuzz.MaxLen, err = parseCount(v, LongestInput); return err }},
	}
}

// WithAliases lets the variables that containers use stand in for our own. Their names are too plain for other commands to heed.
func WithAliases(getenv func(string) string) func(string) string {
	return func(name string) string {
		for _, option := range FuzzOptions() {
			if option.Variable() == name && getenv(name) == "" {
				return strings.TrimSpace(getenv(option.Alias))
			}
		}
		return getenv(name)
	}
}

func parseTime(v value, unit string, least time.Duration) (time.Duration, error) {
	text := strings.ToLower(strings.ReplaceAll(v.text(), " ", ""))
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += unit
	}
	span, err := time.ParseDuration(text)
	if err != nil || span < least {
		return 0, fmt.Errorf("cannot use '%s'\n  Give a time of %v or more, such as 200ms, 30s, 5m or 2h", v.text(), least)
	}
	return span, nil
}
