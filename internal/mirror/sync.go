package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/memward/memward/internal/disk"
)

// Past these, the root is more likely a home folder than a project.
const (
	mostFiles = 500_000
	mostBytes = 20 << 30
	// largestBuildFile is the largest that is redirected.
	largestBuildFile = 256 << 20
)

type stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// stale is the time of a copied object or program. The build then makes it again if it knows how, and a library that
// came with the project stays.
func stale() time.Time { return time.Unix(1, 0) }

// entry is a file, folder or link of the project.
type entry struct {
	path string
	fs.FileInfo
}

// copier brings a copy up to date.
type copier struct {
	*Mirror
	mentions, isBuildFile *regexp.Regexp
	isFirst               bool
	warn                  func(message string)
}

// sync copies what has changed. A copy of another flavour is made anew.
func (m *Mirror) sync(ctx context.Context, flavour string, warn func(string)) error {
	entries, err := m.survey(ctx)
	if err != nil {
		return err
	}
	c := copier{Mirror: m, mentions: m.mentions(), isFirst: m.state.Flavour != flavour, warn: warn,
		isBuildFile: regexp.MustCompile(`(?i)^((gnu)?makefile.*|.*\.(mk|mak|make|cmake|ninja|rsp|la|d|pl?o|sh)|cmake\w*\.txt|link\.txt|(dart|ctest)configuration\.(tcl|ini)|targetdirectories\.txt|config\.status|libtool)$`)}
	if c.isFirst {
		m.state.Flavour, m.state.Copied, m.state.Built = "", nil, nil
		if err := cmp.Or(m.save(), disk.RemoveAll(m.Copy)); err != nil {
			return err
		}
	}
	copied := map[string]stamp{}
	for _, e := range entries {
		if !e.IsDir() {
			copied[e.path] = stamp{e.Size(), e.ModTime().UnixNano()}
		}
	}
	// Through a root, since a folder of the copy may have become a link to the user's own.
	if tree, err := os.OpenRoot(m.Copy); err == nil {
		defer tree.Close()
		for path := range m.state.Copied {
			if _, remains := copied[path]; !remains && !isRebuilt(filepath.Join(m.Copy, path)) {
				_ = tree.Remove(path) // it may be gone already
			}
		}
	}
	for _, e := range entries {
		if err := cmp.Or(ctx.Err(), c.bring(e)); err != nil {
			return fmt.Errorf("cannot copy the project: %w\n  Check that there is room in %s", err, m.home)
		}
	}
	m.state.Flavour, m.state.Copied = flavour, copied
	m.noteOwnFiles()
	return m.save()
}

// noteOwnFiles finds those that the build has not written anew.
func (m *Mirror) noteOwnFiles() {
	m.isOwn = make(map[string]bool, len(m.state.Copied))
	for path, copied := range m.state.Copied {
		if info, err := os.Lstat(filepath.Join(m.Copy, path)); err == nil && info.Size() == copied.Size {
			m.isOwn[filepath.Join(m.Root, path)] = true
		}
	}
}

// survey lists the project, folders before their contents. What cannot be read is left out, as the build could not use it.
func (m *Mirror) survey(ctx context.Context) (entries []entry, err error) {
	var size int64
	err = filepath.WalkDir(m.Root, func(path string, found fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if slices.Contains([]string{".git", ".hg", ".svn", ".memward", ".ninja_deps", ".ninja_log"}, found.Name()) && path != m.Root ||
			path == m.state.Workspace && path != m.Root || path == filepath.Dir(m.home) {
			if found.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if info, err := found.Info(); err == nil && info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 {
			inside, _ := filepath.Rel(m.Root, path) // it is under the root
			entries, size = append(entries, entry{inside, info}), size+info.Size()
		}
		if len(entries) > mostFiles || size > mostBytes {
			return fmt.Errorf("%s is too large to copy: the limit is %d files and %d GB\n  Put a memward.toml, which may be empty, at the top of the project",
				m.Root, mostFiles, mostBytes>>30)
		}
		return ctx.Err()
	})
	return entries, err
}

func (c copier) bring(e entry) error {
	from, to := filepath.Join(c.Root, e.path), filepath.Join(c.Copy, e.path)
	present, missing := os.Lstat(to)
	isSame := missing == nil && present.Mode().Type() == e.Mode().Type()
	if isSame && (e.IsDir() || c.state.Copied[e.path] == stamp{e.Size(), e.ModTime().UnixNano()} || isProduct(from) && isRebuilt(to)) {
		return nil
	}
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	switch {
	case e.IsDir():
		return os.Mkdir(to, 0o777)
	case !e.Mode().IsRegular():
		return c.link(from, to)
	}
	err := c.copyFile(from, to, e)
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && isProduct(from):
		return os.Chtimes(to, stale(), stale())
	case err == nil && c.isFirst:
		// Later, a file that has changed must be newer than its objects, even if an old one was put back.
		return os.Chtimes(to, e.ModTime(), e.ModTime())
	}
	return err
}

// link keeps a link that stays in the project in the copy, and lets any other lead where it did.
func (c copier) link(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	whole := target
	if !filepath.IsAbs(target) {
		whole = filepath.Join(filepath.Dir(from), target)
	}
	if filepath.IsAbs(target) || c.Into(whole) == whole {
		target = c.Into(whole)
	}
	if info, err := os.Stat(whole); err == nil && info.IsDir() && c.Into(whole) == whole {
		c.warn(fmt.Sprintf("%s leads out of the project, so that folder is not copied, and the build may write to it\n"+
			"  If it does, build somewhere else, or put a memward.toml in a folder above both", from))
	}
	return os.Symlink(target, to)
}

func (c copier) copyFile(from, to string, e entry) error {
	mode := e.Mode().Perm() | 0o600
	if c.isBuildFile.MatchString(e.Name()) && e.Size() <= largestBuildFile && !isProduct(from) {
		text, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		return os.WriteFile(to, []byte(c.redirect(c.mentions, string(text))), mode)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// isProduct reports whether a compiler, a linker or libtool has made a file.
func isProduct(path string) bool {
	if slices.Contains([]string{".o", ".lo", ".la", ".gch", ".pch"}, filepath.Ext(path)) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 8)
	_, _ = file.Read(start) // a short file is none
	return slices.ContainsFunc([]string{"\x7fELF", "!<arch>\n", "!<thin>\n"}, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
}

func isRebuilt(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && !info.ModTime().Equal(stale()) && isProduct(path)
}

// IsStale reports whether a program in the copy is still the user's own, which the build has not made again.
func IsStale(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.ModTime().Equal(stale())
}
