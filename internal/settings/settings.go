// Package settings resolves what the user asked for: flags, then the environment,
// then memward.toml, then defaults.
//
// Each setting is one row of [Options], which gives its flag, its variable and its key.
package settings

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dustin/go-humanize"

	"github.com/memward/memward/internal/spelling"
)

// Settings are the resolved choices. Paths are absolute.
type Settings struct {
	// Root is the project's directory.
	Root string
	// File is the memward.toml that was read, if any.
	File      string
	Workspace string
	// CacheBytes bounds the workspace's cache.
	CacheBytes int64
	Baseline   string
	// BaselineGiven and ExcludeGiven say that the setting came from a flag or a variable.
	BaselineGiven, ExcludeGiven bool
	// Clang and Z3 are empty unless the user chose the programs.
	Clang, Z3 string

	Format          string
	FailOn          FailOn
	Strict          bool
	Jobs            int
	UncheckedMalloc bool
	Functions       []Function
	Targets         []Target
	Loops           int
	Search          string
	// MemoryLimit is in bytes; 0 means none.
	MemoryLimit int64
	Guard       Guard
	Fuzz        Fuzz
	Watch       Watch
	Model       Model

	// Exclude holds path patterns, which start from ExcludeRoot.
	Exclude     []string
	ExcludeRoot string
}

// Form is the kind of value that an option takes.
type Form int

// The forms.
const (
	Text Form = iota
	Switch
	List
)

// Option is a setting that a flag, a variable or a key can give.
type Option struct {
	Name string
	// Short is a one-letter flag, and Alias another variable. Most options have neither.
	Short, Alias string
	Form         Form
	// Help describes the flag; a word in backquotes names its value.
	Help string
	// userOnly keeps an option out of memward.toml, which a stranger may have written.
	userOnly bool
	set      func(*Settings, value) error
}

// Variable is the name of the option's environment variable.
func (o Option) Variable() string {
	return "MEMWARD_" + strings.ToUpper(strings.ReplaceAll(o.Name, "-", "_"))
}

// value is what one source gives for an option.
type value struct {
	words []string
	// dir is what relative paths start from.
	dir         string
	fromProject bool
}

func (v value) text() string { return v.words[len(v.words)-1] }

// Options lists every setting.
func Options() []Option {
	return slices.Concat([]Option{
		{Name: "format", Help: "write results as `FORMAT`: text (default), json, sarif or html", set: setFormat},
		{Name: "fail-on", Form: List, Help: "exit 1 only for `WHAT`: severities (and graver), kinds, any (default) or none", set: setFailOn},
		{Name: "strict", Form: Switch, Help: "exit 2 if a file or function was skipped",
			set: func(s *Settings, v value) error { return parseSwitch(&s.Strict, v) }},
		{Name: "exclude", Form: List, Help: "leave out the files and findings that match `PATTERN` (repeatable)", set: setExclude},
		{Name: "unchecked-malloc", Form: Switch, Help: "report the use of allocations that may have failed",
			set: func(s *Settings, v value) error { return parseSwitch(&s.UncheckedMalloc, v) }},
		{Name: "loops", Help: "follow loops to `LEVEL`: 1 a few iterations, 2 also solve counters (default), 3 also unroll deeper", set: setLoops},
		{Name: "search", Help: "follow paths in `ORDER`: dfs, bfs or mpc (default)", set: setSearch},
		{Name: "memory-limit", Help: "cut analyses short to stay near `SIZE`, such as 512M or 2G", set: setMemoryLimit},
		{Name: "jobs", Help: "work on `N` threads (default: the CPUs available)", set: setJobs},
		{Name: "baseline", Help: "keep accepted findings in `FILE` (default: " + baselineName + ")", set: setBaseline},
		{Name: "workspace", Help: "keep state in `DIR` (default: the nearest " + workspaceName + ")", userOnly: true,
			set: func(s *Settings, v value) error { s.Workspace = absolute(v.dir, v.text()); return nil }},
		{Name: "cache-mb", Help: "keep at most `N` megabytes of cache (default 1024)", set: setCacheSize},
		{Name: "clang", Help: "compile with `PROGRAM`", userOnly: true,
			set: func(s *Settings, v value) error { s.Clang = program(v); return nil }},
		{Name: "z3", Help: "solve with `PROGRAM`", userOnly: true,
			set: func(s *Settings, v value) error { s.Z3 = program(v); return nil }},
	}, GuardOptions(), FuzzOptions(), WatchOptions(), ModelOptions())
}

// Load resolves the settings for a command run in dir. Flags holds the values given, by option name.
func Load(dir string, flags map[string][]string, getenv func(string) string) (*Settings, error) {
	s := &Settings{Format: "text", Loops: 2, Search: "mpc", Jobs: runtime.GOMAXPROCS(0), CacheBytes: 1 << 30, Guard: Guard{Level: GuardSound}, Fuzz: defaultFuzz(), Watch: defaultWatch(), Model: defaultModel(getenv)}
	s.locate(dir)
	if s.File != "" {
		if err := s.readFile(); err != nil {
			return nil, err
		}
	}
	for _, option := range Options() {
		origin, words := "--"+option.Name, flags[option.Name]
		if text := getenv(option.Variable()); words == nil && text != "" {
			origin, words = option.Variable(), []string{text}
			if option.Alias != "" {
				origin += " or " + option.Alias
			}
			if option.Form == List {
				words = filepath.SplitList(text)
			}
		}
		if words == nil {
			continue
		}
		if slices.Contains(words, "") {
			return nil, fmt.Errorf("%s: the value is empty\n  Give a value, or leave it out", origin)
		}
		if err := option.set(s, value{words: words, dir: dir}); err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
	}
	return s, nil
}

func setFormat(s *Settings, v value) (err error) {
	s.Format, err = parseChoice(v, "format", "text", "json", "sarif", "html")
	return err
}

func setSearch(s *Settings, v value) (err error) {
	s.Search, err = parseChoice(v, "search", "dfs", "bfs", "mpc")
	return err
}

func setLoops(s *Settings, v value) (err error) {
	s.Loops, err = parseCount(v, 3)
	return err
}

func setMemoryLimit(s *Settings, v value) error {
	text := strings.ToUpper(v.text())
	for unit, scale := range map[string]float64{"M": 1 << 20, "G": 1 << 30} {
		number, suffix, found := strings.Cut(text, unit)
		count, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if size := count * scale; found && err == nil && slices.Contains([]string{"", "B", "IB"}, suffix) && size >= 1 && size <= 1<<50 {
			s.MemoryLimit = int64(size)
			return nil
		}
	}
	return fmt.Errorf("cannot use '%s'\n  Give a size in megabytes or gigabytes, such as 512M or 1.5G", v.text())
}

// parseSize takes bytes, or such as 512K and 2MiB.
func parseSize(v value, least, most int64) (int64, error) {
	text := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(v.text())), "B"), "I")
	if strings.ContainsAny(text, "KMGT") {
		text += "iB"
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size < uint64(least) || size > uint64(most) {
		return 0, fmt.Errorf("cannot use '%s'\n  Give a size from %s to %s, such as 2M", v.text(), humanize.IBytes(uint64(least)), humanize.IBytes(uint64(most)))
	}
	return int64(size), nil
}

func parseChoice(v value, what string, choices ...string) (string, error) {
	choice := strings.ToLower(v.text())
	if !slices.Contains(choices, choice) {
		return "", fmt.Errorf("unknown %s '%s'\n  %s", what, v.text(), spelling.Advice(v.text(), choices))
	}
	return choice, nil
}

func setExclude(s *Settings, v value) error {
	for _, pattern := range v.words {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("'%s' is not a valid pattern\n  Close each [ and {, or escape it with a backslash", pattern)
		}
	}
	s.Exclude, s.ExcludeRoot, s.ExcludeGiven = v.words, v.dir, !v.fromProject
	return nil
}

func setJobs(s *Settings, v value) (err error) {
	s.Jobs, err = parseCount(v, 1024)
	return err
}

func setCacheSize(s *Settings, v value) error {
	megabytes, err := parseCount(v, 1<<20)
	s.CacheBytes = int64(megabytes) << 20
	return err
}

func setBaseline(s *Settings, v value) error {
	// The baseline gets written, so a project may not aim it at the user's other files.
	if v.fromProject && !filepath.IsLocal(v.text()) {
		return errors.New("the file must be inside the project\n  Give a relative path, or use --baseline")
	}
	s.Baseline, s.BaselineGiven = absolute(v.dir, v.text()), !v.fromProject
	return nil
}

func parseCount(v value, most int) (int, error) {
	n, err := strconv.Atoi(v.text())
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("cannot use '%s'\n  Give a whole number from 1 to %d", v.text(), most)
	}
	return n, nil
}

func parseSwitch(on *bool, v value) (err error) {
	if *on, err = strconv.ParseBool(v.text()); err != nil {
		return fmt.Errorf("cannot use '%s'\n  Give true or false", v.text())
	}
	return nil
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// program leaves a bare name to be looked up in PATH.
func program(v value) string {
	if strings.Contains(v.text(), "/") {
		return absolute(v.dir, v.text())
	}
	return v.text()
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
