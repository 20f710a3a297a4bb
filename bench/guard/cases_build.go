package main

import (
	"bytes"
	"context"
	"debug/elf"
	_ "embed" // the driver
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memward/memward/bench/suite"
	"github.com/memward/memward/bench/tool"
)

//go:embed driver/main.c
var driver string

// undrivable is the driver's exit code for a case with nothing to call.
const undrivable = 125

// caseBuilder builds and runs a suite's cases.
type caseBuilder struct {
	compiler
	dir, scratch, optimisation string
	// support holds a function for each support file, level and flags, which compiles it once.
	support sync.Map
}

func (b *caseBuilder) prepare(ctx context.Context, dir string) error {
	b.dir = dir
	if err := b.locate(ctx); err != nil {
		return err
	}
	return b.compileUnchecked(ctx, filepath.Join(b.scratch, "driver.o"), driver)
}

// try runs each form as stock ASan builds it, and then at each level that could make a difference.
func (b *caseBuilder) try(ctx context.Context, c suite.Case, forms []form) (results []result) {
	for _, f := range forms {
		results = append(results, result{form: f, reports: map[string]report{}})
	}
	dir, err := os.MkdirTemp(b.scratch, "case")
	defer os.RemoveAll(dir)
	missed := func(r result) bool { return r.label == suite.Bad && r.reports[stockLevel].kind == "" }
	for _, level := range append([]string{stockLevel}, b.levels...) {
		if err != nil || level != stockLevel && len(results) == 1 && missed(results[0]) {
			break
		}
		program := filepath.Join(dir, level)
		if level != stockLevel && !hasChecks(filepath.Join(dir, stockLevel)) {
			for _, r := range results {
				r.reports[level] = r.reports[stockLevel]
			}
			continue
		}
		err = b.build(ctx, c, level, program)
		for _, r := range results {
			if err == nil {
				r.reports[level], err = runForm(ctx, program, r.form)
			}
		}
	}
	for i := range results {
		results[i].failure = err
	}
	return results
}

func (b *caseBuilder) build(ctx context.Context, c suite.Case, level, program string) error {
	flags := append([]string{"-O" + b.optimisation, "-DINCLUDEMAIN", "-ffunction-sections"}, c.Flags...)
	// Without the support functions that it does not call, many a program has no checks at all.
	args := []string{filepath.Join(b.scratch, "driver.o"), "-Wl,--gc-sections,--wrap=globalReturnsTrueOrFalse"}
	for i, file := range c.Files {
		stock := filepath.Join(filepath.Dir(program), fmt.Sprint(stockLevel, i, ".o"))
		object := fmt.Sprint(program, i, ".o")
		if level != stockLevel && !hasChecks(stock) {
			object = stock
		} else if err := b.compile(ctx, b.dir, level, object, append(slices.Clip(flags), file)...); err != nil {
			return err
		}
		args = append(args, object)
	}
	for _, file := range c.Support {
		object, err := b.compileOnce(ctx, level, append(slices.Clip(flags), file))
		if err != nil {
			return err
		}
		args = append(args, object)
	}
	isCXX := func(file string) bool { return filepath.Ext(file) != ".c" }
	return b.link(ctx, program, slices.ContainsFunc(slices.Concat(c.Files, c.Support), isCXX), args...)
}

// hasChecks reports whether an object file or program may hold anything for the guard to remove.
func hasChecks(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	symbols, err := file.Symbols()
	return err != nil || slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return checkName.MatchString(s.Name) })
}

var checkName = regexp.MustCompile(`^__asan_(report_)?(load|store)`)

func (b *caseBuilder) compileOnce(ctx context.Context, level string, args []string) (string, error) {
	once, _ := b.support.LoadOrStore(fmt.Sprintf("%s %q", level, args), sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp(b.scratch, "support")
		if err != nil {
			return "", err
		}
		object := filepath.Join(dir, "support.o")
		return object, b.compile(ctx, b.dir, level, object, args...)
	}))
	return once.(func() (string, error))()
}

// report is ASan's. Its kind is empty if there was none.
type report struct {
	kind string
	// byCheck says that compiled code found the error, and not the allocator, an interceptor or a signal.
	byCheck bool
}

var (
	reportKind = regexp.MustCompile(`(?m)^SUMMARY: AddressSanitizer: (\S+)`)
	accessSite = regexp.MustCompile(`(?m)^(?:READ|WRITE) of size .*\n *#0 (.*)`)
)

func runForm(ctx context.Context, program string, f form) (r report, err error) {
	const patience = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	env := []string{"ASAN_OPTIONS=detect_leaks=0:symbolize=0:handle_abort=1:handle_sigill=1", "MEMWARD_OPTIONS="}
	if strings.Contains(f.name, "CWE839") { // these check an index's upper bound alone
		env = append(env, "BELOW=1")
	}
	out, err := tool.Shell{Dir: filepath.Dir(program), Env: env}.Execute(ctx, append([]string{program}, f.args...)...)
	if kind := reportKind.FindSubmatch(out.Stderr); kind != nil {
		site := accessSite.FindSubmatch(out.Stderr)
		return report{string(kind[1]), site != nil && bytes.Contains(site[1], []byte(program+"+"))}, nil
	}
	if out.ExitCode >= undrivable { // or the loader failed
		err = out.Failure()
	}
	return r, err
}
