package build

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxGeneratedSize bounds a generated source that is kept in case the build deletes it.
const maxGeneratedSize = 64 << 20

// ExitError is a build that has run and failed.
type ExitError struct{ Status syscall.WaitStatus }

func (e ExitError) Error() string {
	if e.Status.Signaled() {
		return fmt.Sprint("it was ended by a signal: ", e.Status.Signal())
	}
	return fmt.Sprint("it exited with ", e.Status.ExitStatus())
}

// Capture runs a request's Command in a tree where nothing was built before unseen. It gives what has been compiled,
// also if the build fails or the context ends.
func Capture(ctx context.Context, request Request) (*Record, error) {
	seen := &observation{started: time.Now(), ninjaIn: map[string]string{}}
	status, err := watchBuild(ctx, request, seen.onExec)
	if err != nil {
		return nil, err
	}
	record := seen.completed(ctx, seen.finish(), request.Previous)
	if ctx.Err() == nil && status != 0 {
		return record, ExitError{status}
	}
	return record, ctx.Err()
}

// completed adds what the build would have compiled, had it not been up to date.
func (o *observation) completed(ctx context.Context, fresh, previous *Record) *Record {
	record := &Record{Version: recordVersion}
	record.complete(fresh)
	for _, dir := range o.buildDirs {
		record.complete(readGeneratedBuild(ctx, dir, o.ninjaIn[dir]).stillBuilt())
	}
	if previous != nil && previous.Version == recordVersion {
		record.complete(previous.stillBuilt())
	}
	return record
}

// capture runs a build and gives all that it compiles, now or in earlier runs.
// It adds to the plan's notes and skipped files.
func capture(ctx context.Context, request Request, plan *Plan) (*Record, error) {
	seen := &observation{started: time.Now(), ninjaIn: map[string]string{}}
	status, err := watchBuild(ctx, request, seen.onExec)
	if err != nil {
		return nil, err
	}
	fresh := seen.finish()
	plan.Notes = append(plan.Notes, seen.problems...)
	record := seen.completed(ctx, fresh, request.Previous)
	if request.Remember != nil {
		if err := request.Remember(record); err != nil {
			return nil, err
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if status != 0 {
		return nil, buildFailure(request.Command, status)
	}
	audit := audit{request: request, fresh: fresh, buildDirs: seen.buildDirs}
	return audit.check(record, plan)
}

func buildFailure(script string, status syscall.WaitStatus) error {
	const commandNotFound = 127
	switch {
	case status.Signaled():
		return &Error{Problem: fmt.Sprintf("the build '%s' was ended by a signal: %v", script, status.Signal())}
	case status.ExitStatus() == commandNotFound:
		return &Error{fmt.Sprintf("the build '%s' failed: a command was not found", script), "Check its spelling, and that it is installed."}
	}
	return &Error{
		fmt.Sprintf("the build '%s' failed with exit code %d", script, status.ExitStatus()),
		"Fix the build, or analyse what does compile with, for example: memward scan --build 'make -k || true'",
	}
}

// observation collects what a running build does.
type observation struct {
	started   time.Time
	record    Record
	buildDirs []string          // where make or ninja worked
	ninjaIn   map[string]string // the ninja that ran in a directory
	problems  []string
}

func (o *observation) onExec(pid int) (watchChildren bool) {
	c, executable, err := runningCommand(pid)
	if err != nil {
		return true // it has been killed, or is not ours to read
	}
	switch c.program() {
	case "ninja", "ninja-build":
		o.ninjaIn[workingDirectory(c)] = executable
		fallthrough
	case "make", "gmake", "bmake":
		o.buildDirs = append(o.buildDirs, workingDirectory(c))
	}
	if !c.isBuildTool() {
		return true
	}
	first := len(o.record.Units)
	if err := o.record.add(c); err != nil {
		o.problems = append(o.problems, fmt.Sprintf("cannot read a run of %s in %s: %v", c.program(), c.dir, err))
	}
	for i := first; i < len(o.record.Units); i++ {
		o.record.Units[i].Text = o.generatedText(o.record.Units[i].Source)
	}
	return false
}

// workingDirectory gives the directory that make or ninja changes to.
func workingDirectory(c command) string {
	dir := c.dir
	for i, arg := range c.args {
		switch {
		case (arg == "-C" || arg == "--directory") && i+1 < len(c.args):
			dir = absolute(dir, c.args[i+1])
		case strings.HasPrefix(arg, "-C"), strings.HasPrefix(arg, "--directory="):
			dir = absolute(dir, strings.TrimPrefix(strings.TrimPrefix(arg, "-C"), "--directory="))
		}
	}
	return realPath(dir)
}

// generatedText reads a source that this build wrote, and so may delete or write again.
func (o *observation) generatedText(source string) []byte {
	const coarsestTimestamp = 2 * time.Second
	var stat unix.Stat_t
	if unix.Stat(source, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size > maxGeneratedSize ||
		time.Unix(stat.Ctim.Unix()).Before(o.started.Add(-coarsestTimestamp)) {
		return nil
	}
	text, _ := os.ReadFile(source) // if this fails, so does the compiler
	return text
}

// finish gives what the build compiled, without its probes.
func (o *observation) finish() *Record {
	o.buildDirs = withoutRepeats(o.buildDirs)
	record := &o.record
	record.dropProbes()

	// Of several compilations of one file to one object, the last counts.
	slices.Reverse(record.Units)
	compiled := map[[2]string]bool{}
	record.Units = slices.DeleteFunc(record.Units, func(u Unit) bool {
		key := [2]string{u.Source, u.Object}
		superseded := compiled[key]
		compiled[key] = true
		return superseded
	})
	for i, unit := range record.Units {
		if unit.Text == nil {
			continue
		}
		if now, err := os.ReadFile(unit.Source); err == nil && bytes.Equal(now, unit.Text) {
			record.Units[i].Text = nil
		} else {
			record.Units[i].Saved = time.Now()
		}
	}
	record.dropUnnamedProbes()
	return record
}
