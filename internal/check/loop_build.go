package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

// buildFolder, in the workspace, has the logs of the build and the tests, and a link to the copy.
const buildFolder, copyLink = "build", "tree"

// compilerVariables set memward's compiler, whatever the project's own settings say of it. Guided checks could miss a bug.
func compilerVariables(s *settings.Settings, fuzzes bool) []string {
	level := settings.GuardSound
	if s.Guard.Level == settings.GuardFull {
		level = settings.GuardFull
	}
	return []string{"MEMWARD_GUARD=" + level, fmt.Sprint("MEMWARD_FUZZ=", fuzzes), "MEMWARD_GUARD_COUNT=false", "MEMWARD_GUARD_EMIT_LLVM=false",
		"MEMWARD_WORKSPACE=" + s.Workspace}
}

// build gives nil if nothing has been compiled. If the build fails with memward's compiler, it is done again with its own.
func (l *loop) build(ctx context.Context) (record *build.Record, failure error) {
	defer func() { l.paths = l.copy.Paths }()
	l.during(ctx, "build", func() error {
		began := time.Now()
		l.Witness.Began("building in a copy of " + l.Settings.Root)
		if l.built, failure = guardedBuild(ctx, l.Settings, l.Command, l.Dir, l.Observer); failure != nil {
			return nil
		}
		record, failure = buildLogged(ctx, l.copy, l.Settings, l.built, "build.log")
		guarded := failure
		if errors.As(guarded, new(build.ExitError)) {
			l.Witness.Began("it fails with memward's compiler, so building with its own")
			l.built.Variables = nil
			if record, failure = buildLogged(ctx, l.copy, l.Settings, l.built, "plain-build.log"); failure == nil {
				guarded = fmt.Errorf("it fails with memward's compiler, so programs run without AddressSanitizer: %w", guarded)
			}
		}
		switch {
		case record == nil || len(record.Units) == 0:
			record, failure = nil, cmp.Or(failure, fmt.Errorf("the build '%s' compiled nothing\n  Its output is in %s", l.Command, logPath(l.Settings, "build.log")))
			return nil
		case failure != nil:
			return NothingRanError{failure}
		}
		l.Witness.Ended(fmt.Sprint("built in ", since(began)))
		return guarded
	})
	return record, failure
}

func guardedBuild(ctx context.Context, s *settings.Settings, command, dir string, observer Observer) (b mirror.Build, err error) {
	b = mirror.Build{Command: command, Dir: dir, Variables: compilerVariables(s, true), Identity: ownIdentity(), Warn: observer.Warn}
	if inside, _ := filepath.Rel(s.Root, dir); !filepath.IsLocal(inside) {
		return b, fmt.Errorf("%s is not in the project %s", dir, s.Root)
	}
	b.Toolchain, err = build.FindToolchain(ctx, s.Clang)
	return b, err
}

func logPath(s *settings.Settings, name string) string {
	return filepath.Join(s.Workspace, buildFolder, name)
}

func createLog(s *settings.Settings, name string) (*os.File, error) {
	if _, err := workspace.Folder(s.Workspace, buildFolder); err != nil {
		return nil, err
	}
	// A link there may have come with the project.
	os.Remove(logPath(s, name))
	return os.OpenFile(logPath(s, name), os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666)
}

func buildLogged(ctx context.Context, copied *mirror.Mirror, s *settings.Settings, b mirror.Build, logName string) (*build.Record, error) {
	log, err := createLog(s, logName)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	os.Remove(logPath(s, copyLink))
	if err := os.Symlink(copied.Copy, logPath(s, copyLink)); err != nil {
		return nil, err
	}
	b.Output = log
	record, err := copied.Build(ctx, b)
	if errors.As(err, new(build.ExitError)) {
		err = fmt.Errorf("the build '%s' failed: %w\n  %s", b.Command, err, ending(log))
	}
	return record, err
}

// ending quotes the last lines of a log.
func ending(log *os.File) string {
	const longest, mostLines = 4 << 10, 12
	size, _ := log.Seek(0, io.SeekEnd) // what cannot be read is not quoted
	tail, _ := io.ReadAll(io.NewSectionReader(log, max(0, size-longest), longest))
	lines := strings.Split(strings.TrimSpace(string(tail)), "\n")
	return "Its output is in " + log.Name() + execute.Quote(strings.Join(slices.Clip(lines[max(0, len(lines)-mostLines):]), "\n"))
}
