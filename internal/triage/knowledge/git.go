package knowledge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

const longestDiff, longestAnalysis, mostFixed = 16 << 10, 8 << 10, 64

// commit is one whose message holds a report.
type commit struct {
	finding.Fix
	message, release string
	reports          []crash.Report
}

func (c *commit) record(tags Tags) workspace.Known {
	_, text, _ := strings.Cut(c.message, "\n")
	tags.Version = cmp.Or(tags.Version, c.release)
	return newCrash(c.Commit, Commit, c.reports, body{Fix: &c.Fix, Analysis: prose(text)}, tags)
}

// IndexGit learns the commits of a repository's HEAD that it has not read before. It gives how many held a report.
func (b Base) IndexGit(ctx context.Context, repository string, tags Tags) (int, error) {
	repository, _ = filepath.Abs(repository) // the current directory is known
	head, err := headOf(ctx, repository)
	if err != nil {
		return 0, err
	}
	marks, err := b.Marks(ctx)
	if err != nil {
		return 0, err
	}
	// What lay before a shallow clone's first commit may have been fetched since.
	var roots []byte
	err = git(ctx, repository, "", func(out *bufio.Reader) { roots, _ = io.ReadAll(out) }, "rev-list", "--max-parents=0", head)
	if err != nil {
		return 0, fmt.Errorf("cannot read the history of %s: %w", repository, err)
	}
	terms := finding.Digest(string(roots), tags.Subsystem, tags.Version)
	known, isSame := strings.CutSuffix(marks[repository], " "+terms)
	commits, err := readHistory(ctx, repository, head, map[bool]string{true: known}[isSame])
	if err != nil {
		return 0, err
	}
	origin := workspace.Origin{Name: repository, Mark: head + " " + terms, Replaces: !isSame}
	for _, c := range commits {
		origin.Records = append(origin.Records, c.record(tags))
	}
	return b.Learn(ctx, origin)
}

func headOf(ctx context.Context, repository string) (head string, err error) {
	err = git(ctx, repository, "", func(out *bufio.Reader) { head, _ = out.ReadString('\n') }, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return "", fmt.Errorf("cannot read the history of %s: %w\n  Name a git repository that has a commit", repository, err)
	}
	return strings.TrimSpace(head), nil
}

// git overrides the settings of a repository that would run a program, or change the form of the output.
func git(ctx context.Context, dir, input string, read func(*bufio.Reader), args ...string) error {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "log.showSignature=false", "-c", "core.quotePath=false", "-c", "i18n.logOutputEncoding=UTF-8"}, args...)...)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, _ := cmd.StdoutPipe() // without it, it does not start
	err := cmd.Start()
	if err == nil {
		read(bufio.NewReaderSize(out, 1<<16))
		_, _ = io.Copy(io.Discard, out) // Wait tells
		err = cmd.Wait()
	}
	if first, _, _ := strings.Cut(complaint.String(), "\n"); err != nil && first != "" {
		err = errors.New(strings.TrimPrefix(first, "fatal: "))
	}
	return cmp.Or(ctx.Err(), err)
}

// readHistory gives the oldest first. It leaves out what known leads to, if that is still there.
func readHistory(ctx context.Context, repository, head, known string) (commits []*commit, err error) {
	revisions := []string{"log", "--no-merges", "--ignore-missing", "--date-order", "-z", "--format=%H %cs%n%B", head}
	if known != "" && strings.Trim(known, "0123456789abcdef") == "" {
		revisions = append(revisions, "^"+known)
	}
	byHash, hashes := map[string]*commit{}, new(strings.Builder)
	err = git(ctx, repository, "", func(out *bufio.Reader) {
		for entry, _ := out.ReadString(0); entry != ""; entry, _ = out.ReadString(0) {
			if c := readCommit(strings.TrimSuffix(entry, "\x00")); c != nil {
				commits, byHash[c.Commit] = append(commits, c), c
				hashes.WriteString(c.Commit + "\n")
			}
		}
	}, append(revisions, "--")...)
	if slices.Reverse(commits); err == nil && len(commits) > 0 {
		err = git(ctx, repository, hashes.String(), func(out *bufio.Reader) { readDiffs(out, byHash) },
			"log", "--no-walk=unsorted", "--stdin", "--root", "-p", "-U3", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/", "--format=%x00%H")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the history of %s: %w", repository, err)
	}
	// A repository without tags, or an old git, gives no releases.
	_ = git(ctx, repository, hashes.String(), func(out *bufio.Reader) {
		for line, _ := out.ReadString('\n'); line != ""; line, _ = out.ReadString('\n') {
			if hash, name, isNamed := strings.Cut(line, " (tags/"); isNamed && byHash[hash] != nil {
				byHash[hash].release = name[:max(0, strings.IndexAny(name, "~^)"))]
			}
		}
	}, "name-rev", "--tags", "--annotate-stdin")
	return commits, nil
}

// readCommit gives nil for one that tells of no place in the code.
func readCommit(entry string) *commit {
	const mostReports = 8
	heading, message, _ := strings.Cut(entry, "\n")
	c, isLocated := &commit{message: message}, false
	_ = crash.Scan(strings.NewReader(message), func(r crash.Report) { // a string is always readable
		if len(c.reports) < mostReports {
			c.reports, isLocated = append(c.reports, r), isLocated || framesOf(r) != nil
		}
	})
	if !isLocated {
		return nil
	}
	c.Commit, c.Date, _ = strings.Cut(heading, " ")
	c.Subject, _, _ = strings.Cut(message, "\n")
	for line := range strings.Lines(message) {
		if tag, value, _ := strings.Cut(line, ":"); strings.EqualFold(strings.TrimSpace(tag), "fixes") {
			c.Fixes = append(c.Fixes, strings.TrimSpace(value))
		}
	}
	return c
}

func readDiffs(out *bufio.Reader, byHash map[string]*commit) {
	// A line that starts a function's definition, in a hunk's heading or among its lines.
	definition := regexp.MustCompile(`^(?:@@ [^@]* @@ |[ +-])(?:[A-Za-z_][^(=;]*?)??\b([A-Za-z_][\w:]*) ?\([^;]*$`)
	c, function := new(commit), ""
	note := func(list *[]string, name string) {
		if name != "" && len(*list) < mostFixed && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for line, _ := out.ReadString('\n'); line != ""; line, _ = out.ReadString('\n') {
		text := strings.TrimRight(line, "\r\n")
		if hash, isNext := strings.CutPrefix(text, "\x00"); isNext {
			c = cmp.Or(byHash[hash], new(commit))
			continue
		}
		if len(c.Diff) < longestDiff && (c.Diff != "" || text != "") {
			c.Diff += strings.ToValidUTF8(line[:min(len(line), longestDiff)], "?")
		}
		if paths, isFile := strings.CutPrefix(text, "diff --git a/"); isFile && len(paths) > len(" b/") {
			note(&c.Files, paths[:(len(paths)-len(" b/"))/2])
			function = ""
		} else if len(c.Files) == 0 || !isSource(c.Files[len(c.Files)-1]) || strings.HasPrefix(text, "+++") || strings.HasPrefix(text, "---") {
			continue
		} else if match := definition.FindStringSubmatch(text); match != nil {
			function = match[1]
		}
		if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
			note(&c.Functions, function)
		}
	}
}

// prose is a text without the lines of its reports, and without the trailers of a commit.
func prose(text string) string {
	var kept []string
	for line := range strings.Lines(text) {
		tag, _, isTagged := strings.Cut(line, ": ")
		isTrailer := isTagged && !strings.Contains(tag, " ") && (strings.Contains(tag, "-") || slices.Contains([]string{"Fixes", "Cc", "Link", "Closes"}, tag))
		if line = strings.TrimRight(line, " \t\r\n"); !isTrailer && !crash.IsReportLine(line) && (line != "" || len(kept) > 0 && kept[len(kept)-1] != "") {
			kept = append(kept, line)
		}
	}
	text = strings.TrimSpace(strings.Join(kept, "\n"))
	return strings.ToValidUTF8(text[:min(len(text), longestAnalysis)], "")
}
