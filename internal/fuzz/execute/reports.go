package execute

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const longestReport = 1 << 20

// isReporting reports whether a process has written to its log since a moment, which a file's time may lag by a tick.
func (c *cell) isReporting(pid int, since time.Time) bool {
	info, err := os.Lstat(filepath.Join(c.dir, fmt.Sprint(logName, ".", pid)))
	return err == nil && since.Sub(info.ModTime()) < 4*tick
}

// takeReports reads and removes what sanitizers have written, and counts the processes that reported an error.
// Unless all are wanted, it leaves the log of one that still runs, which has it open.
func (c *cell) takeReports(all bool) (text string, processes int) {
	entries, _ := os.ReadDir(c.dir) // the program may have made that impossible
	for _, entry := range entries {
		number, isLog := strings.CutPrefix(entry.Name(), logName+".")
		if pid, _ := strconv.Atoi(number); !isLog || !entry.Type().IsRegular() || !all && syscall.Kill(pid, 0) == nil {
			continue
		}
		path := filepath.Join(c.dir, entry.Name())
		if file, err := os.Open(path); err == nil {
			log, _ := io.ReadAll(io.LimitReader(file, int64(longestReport-len(text))))
			if text += string(log); strings.Contains(string(log), "SUMMARY: ") {
				processes++
			}
			file.Close()
		}
		os.Remove(path)
	}
	return text, processes
}

// settle gives the last result of a run its outcome and report. It is unsure if a report is from a process that the
// target started, which any input of the run may have done.
func (c *cell) settle(r *Result, fired Outcome, died bool) (unsure bool) {
	// A program may end in its own way when it is asked for its stack.
	died = r.Outcome != Rejected && (died || fired != Normal)
	report, processes := c.takeReports(died)
	if died || processes > 0 {
		r.Outcome, r.Details = max(Crashed, fired), &Details{Report: report}
	}
	return processes > 1 || processes == 1 && (!died || fired == TimedOut)
}

// killedBy reports whether a process died of a fault. One that wrote too much, or to a closed pipe, did not.
func killedBy(status syscall.WaitStatus) bool {
	return status.Signaled() && status.Signal() != syscall.SIGXFSZ && status.Signal() != syscall.SIGPIPE
}

// suspects counts the inputs, at the head of the batches to come, of which one has led to a report.
type suspects int

// run runs a batch. Where it is unsure which input led to a report, it runs them again, one for each call.
func (s *suspects) run(batch *Batch, run func(*Batch) (results []Result, unsure bool, err error)) ([]Result, error) {
	if *s == 0 {
		results, unsure, err := run(batch)
		if !unsure || err != nil || len(results) == 1 {
			return results, err
		}
		*s = suspects(len(results))
	}
	*s--
	results, _, err := run(BatchOf(batch.At(0)))
	return results, err
}
