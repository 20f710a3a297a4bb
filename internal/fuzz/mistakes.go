package fuzz

import (
	"fmt"
	"os"
	"strings"

	"github.com/memward/memward/internal/fuzz/execute"
)

const confinementAdvice = "It has no network here, and may write only in its own directory, which is its TMPDIR. To allow another, use --writable"

// warnIfDeaf catches a forgotten @@, and a program that only prints its usage.
func (m *monitor) warnIfDeaf() {
	const enough = 200
	if _, said := m.warned.Load("deaf"); said || m.tally.varies.Load() || m.executions()-m.folder.Before.Executions < enough {
		return
	}
	advice := "If the program reads a file, put @@ where its name goes"
	if m.subject.program.TakesFile() && !m.subject.program.Instrumented() {
		advice = "Check its arguments, and that the seeds are valid inputs\n  " + confinementAdvice
	} else if m.subject.program.TakesFile() || m.info.Persistent {
		advice = "Check its arguments, that its parser was built with --fuzz too, and that the seeds are valid inputs\n  " + confinementAdvice
	}
	if !m.subject.program.Instrumented() {
		advice += "\n  If a library does the work, name it with --patch-library"
	}
	output := ""
	if results, err := m.subject.program.Plain(m.targets).Run(execute.BatchOf([]byte("0\n")), execute.Options{Timeout: m.Timeout}); err == nil {
		output = fmt.Sprintf(". On its own it exits with %d%s", results[0].ExitCode(), execute.Quote(results[0].Output))
	}
	m.warnOnce("deaf", fmt.Sprintf("%s has taken the same path for every input%s\n  %s", m.Args[0], output, advice))
}

// warnIfRefused takes what the program printed as it failed.
func (c *campaign) warnIfRefused(output string) {
	if strings.Contains(output, "Permission denied") || strings.Contains(output, "Read-only file system") {
		c.warnOnce("refused", "the target may have failed only because it is confined\n  "+confinementAdvice)
	}
}

func (w *worker) warnOfLateLibrary() {
	if w.examiner.Info().LoadsLate {
		w.warnOnce("late library", "the target loads an instrumented library after it has started, which gives no coverage\n"+
			"  Link it, or name it by its full path in AFL_PRELOAD")
	}
}

// warnOfLibFuzzerArguments catches a command line that was written for libFuzzer, which would read it itself.
func (c *campaign) warnOfLibFuzzerArguments() {
	if !c.info.Persistent {
		return
	}
	ours := map[string]string{
		"-max_len": "--max-len", "-dict": "-x", "-max_total_time": "-t", "-runs": "-t", "-timeout": "--timeout", "-seed": "--seed",
		"-jobs": "-j", "-workers": "-j", "-fork": "-j", "-rss_limit_mb": "--memory-limit", "-malloc_limit_mb": "--memory-limit",
		"-artifact_prefix": "-o", "-detect_leaks": "ASAN_OPTIONS=detect_leaks=0",
	}
	for _, arg := range c.Args[1:] {
		flag, _, _ := strings.Cut(arg, "=")
		if ours[flag] != "" {
			c.warn(fmt.Sprintf("libFuzzer's %s does nothing here\n  Use %s", flag, ours[flag]))
		} else if info, err := os.Stat(arg); err == nil && info.IsDir() && c.Seeds == nil {
			c.warn(fmt.Sprintf("%s is only handed to the harness\n  If it is a corpus, name it with -s", arg))
		}
	}
}
