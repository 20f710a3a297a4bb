package check

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/target"
)

func (l *loop) keep(v *verdict, reached []finding.Location) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.workloads, l.reached = append(l.workloads, v), append(l.reached, reached...)
}

func (l *loop) rerunIn(dir string) rerun {
	return rerun{Dir: dir, Build: l.Command, BuildDir: l.Dir, IsPlain: l.copy != nil && l.built.Variables == nil}
}

// test comes before fuzzing, since it may link the targets again.
func (l *loop) test(ctx context.Context) {
	if l.Test == "" {
		return
	}
	l.during(ctx, "test", func() error {
		began := time.Now()
		l.Witness.Began("running " + l.Test)
		v, err := l.newVerdict([]string{l.Test})
		if err != nil {
			return err
		}
		log, err := createLog(l.Settings, "test.log")
		if err != nil {
			return err
		}
		defer log.Close()
		v.rerun = l.rerunIn(l.Dir)
		v.rerun.Script = l.Test
		result, err := runScript(ctx, l.copy, l.built, v.rerun, log)
		if err != nil {
			return err
		}
		v.read(result)
		v.isWhole, v.keepsProofs = result.Completed && result.ExitCode == 0 && !v.rerun.IsPlain, l.hasScanEnded()
		for i := range v.latest.Sightings {
			f := &v.latest.Sightings[i].Finding
			f.Evidence[0].Reproduce = "(cd " + folder.ShellWords(l.nearby(l.paths.Into(l.Dir))) + " && " + l.Test + ")"
			l.Witness.Confirmed(*f, "by the tests")
		}
		l.keep(v, nil)
		if _, err = v.conclude(ctx, v.isWhole); err == nil && result.ExitCode != 0 && v.latest.Sightings == nil {
			return fmt.Errorf("'%s' exited with %d, and no sanitizer said why\n  %s", l.Test, result.ExitCode, ending(log))
		}
		l.Witness.Ended(fmt.Sprint("tested in ", since(began)))
		return err
	})
}

// runScript runs a shell command in a copy, or if that is nil in the user's own tree.
func runScript(ctx context.Context, copied *mirror.Mirror, built mirror.Build, r rerun, log *os.File) (target.Result, error) {
	stops := make(chan os.Signal, 1)
	defer context.AfterFunc(ctx, func() { stops <- os.Interrupt })()
	program := target.Program{Dir: r.Dir, Options: r.Options, Output: log, Signals: stops, Warn: func(string) {}, Relay: func(text string) { _, _ = log.WriteString(text) }}
	if copied != nil {
		program.Dir, program.Variables, r.Script = copied.Into(r.Dir), copied.Environment(built), copied.Script(r.Script)
	}
	program.Args = []string{"/bin/sh", "-c", r.Script}
	return target.Run(program)
}
