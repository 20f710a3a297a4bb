// Package change asks git how a work tree differs from a commit. It writes nothing to the repository.
package change

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Base is the commit that a change starts from.
type Base struct {
	// Top is the work tree's root.
	Top    string
	Commit string
}

// File is a file that the work tree has changed. Paths are absolute.
type File struct {
	// Path is empty for a file that was deleted, and OldPath for one that was added.
	Path, OldPath string
	// Object is git's name for what it held at the base, or empty for a new file.
	Object string
	// Untracked marks a new file that git has not been told of, nor to ignore.
	Untracked bool
	// Submodule marks a directory whose own changes are not listed.
	Submodule bool
}

// FindBase returns the merge base of a revision and HEAD, in the repository that holds dir.
func FindBase(ctx context.Context, dir, revision string) (Base, error) {
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return Base{}, fmt.Errorf("--diff needs git and a checkout: %w\n  Without one, accept today's findings with: memward baseline", err)
	}
	commit, err := git(ctx, dir, "merge-base", "--end-of-options", revision, "HEAD")
	if err == nil {
		return Base{strings.TrimSuffix(top, "\n"), strings.TrimSpace(commit)}, nil
	}
	advice := "Name a branch or commit that this one grew from, and fetch it if need be, as in: --diff origin/main"
	if shallow, _ := git(ctx, dir, "rev-parse", "--is-shallow-repository"); shallow == "true\n" {
		advice = "This is a shallow clone. Fetch the history with: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'\n" +
			"  In GitHub Actions, give actions/checkout the input: fetch-depth: 0"
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = errors.New("they share no commit")
	}
	return Base{}, fmt.Errorf("--diff: cannot find the merge base of %s and HEAD: %w\n  %s", revision, err, advice)
}

// Changes lists the files that differ, committed or not. It may include some that were only touched.
func (b Base) Changes(ctx context.Context) ([]File, error) {
	// Unlike git diff, this does not refresh the index.
	raw, err := git(ctx, b.Top, "diff-index", "-z", "--raw", "--no-abbrev", "--find-renames", b.Commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := git(ctx, b.Top, "ls-files", "-z", "--others", "--exclude-standard")
	files := parseRaw(b.Top, raw)
	for _, name := range strings.FieldsFunc(untracked, isNul) {
		files = append(files, File{Path: filepath.Join(b.Top, name), Untracked: true})
	}
	return files, err
}

func isNul(r rune) bool { return r == 0 }

// parseRaw reads records of ":OLD-MODE MODE OLD-OBJECT OBJECT STATUS", a path and, for a rename, another.
func parseRaw(top, raw string) (files []File) {
	for words := strings.FieldsFunc(raw, isNul); len(words) >= 2; words = words[2:] {
		fields := strings.Fields(words[0])
		if len(fields) != 5 {
			break
		}
		path := filepath.Join(top, words[1])
		file := File{Path: path, OldPath: path, Object: fields[2], Submodule: fields[1] == "160000"}
		switch status := fields[4][0]; {
		case status == 'D':
			file.Path = ""
		case status == 'R' && len(words) > 2:
			file.Path, words = filepath.Join(top, words[2]), words[1:]
		}
		// What was absent, a link or a submodule has no content to go back to.
		if !strings.HasPrefix(fields[0], ":100") {
			file.OldPath, file.Object = "", ""
		}
		files = append(files, file)
	}
	return files
}

// Extract writes each object to a file of its name in dir.
func (b Base) Extract(ctx context.Context, objects []string, dir string) error {
	if len(objects) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", "cat-file", "--batch=%(objectsize)")
	cmd.Dir, cmd.Stdin = b.Top, strings.NewReader(strings.Join(objects, "\n")+"\n")
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	output := bufio.NewReader(pipe)
	for _, object := range objects {
		if err := copyObject(output, filepath.Join(dir, object)); err != nil {
			cancel()
			return errors.Join(fmt.Errorf("git cannot give the object %s: %w", object, err), cmd.Wait())
		}
	}
	return cmd.Wait()
}

func copyObject(from *bufio.Reader, path string) error {
	var size int64
	if _, err := fmt.Fscanln(from, &size); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if _, err = io.CopyN(file, from, size); err == nil {
		_, err = from.Discard(len("\n"))
	}
	return errors.Join(err, file.Close())
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &complaint
	output, err := cmd.Output()
	if first, _, _ := strings.Cut(complaint.String(), "\n"); err != nil && first != "" {
		err = errors.New(strings.TrimPrefix(first, "fatal: "))
	}
	return string(output), err
}
