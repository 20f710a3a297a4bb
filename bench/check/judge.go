package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
)

// These are the verdicts on an input that shows no planted bug.
const (
	noFailure    = "no failure"
	otherFailure = "other failure"
)

// judge replays inputs under stock ASan. It serves one goroutine, and owns the folder scratch.
type judge struct {
	lab
	program
	scratch string
	// blamed has the bug behind each failure that was attributed to one.
	blamed map[string]string
}

func newJudge(l lab, p program, scratch string) judge {
	return judge{l, p, scratch, map[string]string{}}
}

func (j judge) replay(ctx context.Context, build, input, options string) (log string, err error) {
	const patience = 3 * time.Second
	var script string
	for _, word := range j.command(j.program, build, input) {
		script += "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
	}
	return asan.Confined(ctx, tool.Shell{Dir: j.scratch}, script, "detect_leaks=0:allocator_may_return_null=1:"+options, j.scratch, patience)
}

// failure gives the error and the offsets of its first frames, or nothing. Without symbols it is quick.
func (j judge) failure(ctx context.Context, build, input string) (string, error) {
	const frames = 8
	log, err := j.replay(ctx, build, input, "symbolize=0")
	heading := regexp.MustCompile(`ERROR: AddressSanitizer: \S+`).FindString(log)
	if heading == "" {
		return "", err
	}
	return heading + strings.Join(regexp.MustCompile(`\+0x[0-9a-f]+\)`).FindAllString(log, frames), ""), err
}

// asanReport has the frames in the program's own source.
type asanReport struct {
	kind  finding.Kind
	stack []finding.Location
}

func (r asanReport) String() string {
	if len(r.stack) == 0 {
		return string(r.kind)
	}
	return fmt.Sprintf("%s at %s:%d", r.kind, filepath.Base(r.stack[0].File), r.stack[0].Line)
}

func (j judge) report(ctx context.Context, build, input string) (asanReport, error) {
	log, err := j.replay(ctx, build, input, "symbolize=1")
	reports, _ := crash.Read(strings.NewReader(log)) // a string is always readable
	if len(reports) == 0 {
		return asanReport{}, err
	}
	return asanReport{reports[0].Kind, slices.DeleteFunc(reports[0].Stack, func(frame finding.Location) bool {
		return !strings.Contains(frame.File, "asan-tree")
	})}, err
}

// attribute names the bug at which an input fails in the planted build.
func (j judge) attribute(ctx context.Context, input string) (verdict string, err error) {
	failure, err := j.failure(ctx, plantedBuild, input)
	if failure == "" || err != nil {
		return noFailure, err
	}
	if known, ok := j.blamed[failure]; ok {
		return known, nil
	}
	builds := []string{originalBuild}
	for i := range j.bugs {
		builds = append(builds, bugName(i))
	}
	var failing []string
	for _, build := range builds {
		if alone, err := j.failure(ctx, build, input); err != nil {
			return "", err
		} else if alone != "" {
			failing = append(failing, build)
		}
	}
	if len(failing) > 1 {
		if failing, err = j.firstAlike(ctx, failing, input); err != nil {
			return "", err
		}
	}
	if len(failing) == 0 || failing[0] == originalBuild {
		return otherFailure, nil
	}
	j.blamed[failure] = failing[0]
	return failing[0], nil
}

// firstAlike keeps the first build that fails as the planted one does, since a run shows only the first bug that it meets.
func (j judge) firstAlike(ctx context.Context, builds []string, input string) ([]string, error) {
	planted, err := j.report(ctx, plantedBuild, input)
	if err != nil {
		return nil, err
	}
	for _, build := range builds {
		if alone, err := j.report(ctx, build, input); err != nil || alone.String() == planted.String() {
			return []string{build}, err
		}
	}
	return nil, nil
}

// replays is how often an input must fail to count as failing every time.
const replays = 10

func (j judge) alwaysFails(ctx context.Context, input string) (bool, error) {
	for range replays {
		// The programs' own leaks are confirmed too.
		if log, err := j.replay(ctx, plantedBuild, input, "symbolize=0:detect_leaks=1"); !regexp.MustCompile(`ERROR: (Address|Leak)Sanitizer`).MatchString(log) {
			return false, err
		}
	}
	return true, nil
}
