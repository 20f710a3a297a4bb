package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/triage"
	"github.com/memward/memward/internal/workspace"
)

// largestText bounds an analysis or a document.
const largestText = 16 << 20

// IndexFiles learns the files at or under a path that have changed, as records of one type. It gives how many it added.
func (b Base) IndexFiles(ctx context.Context, root, recordType string, tags Tags, binaries *triage.Binaries) (added int, err error) {
	const filesAtOnce = 512
	root, _ = filepath.Abs(root) // the current directory is known
	files, unread := triage.List([]string{root})
	if len(files) == 0 && len(unread) > 0 {
		return 0, fmt.Errorf("%s %s\n  Name a file or a folder", unread[0].File, unread[0].Reason)
	}
	marks, err := b.Marks(ctx)
	if recordType == Document {
		files, tags.Version = slices.DeleteFunc(files, func(path string) bool { return path != root && !isDocument(path) }), orKernelVersion(tags.Version, root)
	}
	var origins []workspace.Origin
	for name, mark := range marks {
		if _, missing := os.Stat(name); err == nil && strings.HasPrefix(name, root+"/") && strings.HasPrefix(mark, recordType) && errors.Is(missing, fs.ErrNotExist) {
			_, err = b.ForgetOrigin(ctx, name)
		}
	}
	for i := 0; i < len(files) && err == nil; i++ {
		b.Progress(i, len(files))
		if o, hasChanged := b.readFile(ctx, root, files[i], recordType, tags, binaries, marks); hasChanged {
			origins = append(origins, o)
		}
		if err = ctx.Err(); err == nil && (len(origins) == filesAtOnce || i == len(files)-1) {
			var count int
			if binaries.HasReadDump() {
				err = b.MakePrivate()
			}
			if err == nil {
				count, err = b.Learn(ctx, origins...)
			}
			added, origins = added+count, nil
		}
	}
	return added, err
}

func (b Base) readFile(ctx context.Context, root, path, recordType string, tags Tags, binaries *triage.Binaries, marks map[string]string) (o workspace.Origin, hasChanged bool) {
	info, err := os.Stat(path)
	if err != nil {
		return o, false
	}
	o = workspace.Origin{Name: path, Mark: fmt.Sprint(recordType, tags, info.Size(), info.ModTime().UnixNano(), len(binaries.Given())), Replaces: marks[path] != ""}
	// An analysis is also a document and has a report, and is worth more than either.
	if marks[path] == o.Mark || recordType != Analysis && strings.HasPrefix(marks[path], Analysis) {
		return o, false
	}
	switch recordType {
	case Report:
		o.Records, err = reportsIn(ctx, path, tags, binaries)
	case Analysis:
		o.Records, err = analysisIn(ctx, path, tags, binaries)
	default:
		var text string
		if text, err = readText(ctx, path); err == nil {
			relative, _ := filepath.Rel(root, path) // it is under it
			o.Records = sections(path, strings.TrimSuffix(relative, "."), text, tags)
		}
	}
	if err != nil && ctx.Err() == nil {
		b.Warn(fmt.Sprintf("%s %v", path, err))
	}
	return o, err == nil
}

func readText(ctx context.Context, path string) (string, error) {
	var text strings.Builder
	err := triage.WithText(ctx, path, func(in io.Reader) error {
		_, err := io.Copy(&text, io.LimitReader(in, largestText+1))
		return err
	})
	if text.Len() > largestText {
		return "", fmt.Errorf("is larger than a text may be, which is %d MB", largestText>>20)
	}
	if name := strings.TrimSuffix(strings.ToLower(path), ".gz"); strings.HasSuffix(name, ".html") || strings.HasSuffix(name, ".htm") {
		return readPage(strings.NewReader(text.String())).text, err
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n"), err
}

// reportsIn gives a record for each bug. A bug that another file has shown is not learned again.
func reportsIn(ctx context.Context, path string, tags Tags, binaries *triage.Binaries) (records []workspace.Known, err error) {
	var pile triage.Pile
	err = triage.Batch{Binaries: binaries}.Reports(ctx, path, func(r crash.Report) { pile.Add(triage.Sighting{Report: r}) })
	for _, bug := range pile.Bugs() {
		id := finding.Digest(bug.Title(), fmt.Sprint(framesOf(bug.Report)))
		records = append(records, newCrash(id, Report, []crash.Report{bug.Report}, body{Source: fmt.Sprint(path, ":", bug.Line)}, tags))
	}
	return records, err
}

// analysisIn takes the reports of a file to be the crash, and the rest of it to be the analysis.
func analysisIn(ctx context.Context, path string, tags Tags, binaries *triage.Binaries) ([]workspace.Known, error) {
	text, err := readText(ctx, path)
	if err != nil {
		return nil, err
	}
	var reports []crash.Report
	_ = crash.Scan(strings.NewReader(text), func(r crash.Report) { reports = append(reports, binaries.Symbolise(r)) }) // a string is always readable
	if reports == nil {
		// It can still be found by its words.
		return sections(path, "", text, tags), nil
	}
	return []workspace.Known{newCrash(finding.Digest(path, Analysis), Analysis, reports, body{Analysis: prose(text)}, tags)}, nil
}

// Remember learns an analysis of a report, in place of any earlier one of that name. Fix has the files and functions to change.
func (b Base) Remember(ctx context.Context, name string, r crash.Report, analysis string, fix *finding.Fix) error {
	record := newCrash(finding.Digest(name, Analysis), Analysis, []crash.Report{r}, body{Analysis: analysis, Fix: fix}, Tags{})
	_, err := b.Learn(ctx, workspace.Origin{Name: name, Replaces: true, Records: []workspace.Known{record}})
	return err
}

func isDocument(path string) bool {
	return slices.Contains([]string{".rst", ".txt", ".md", ".markdown", ".adoc", ".html", ".htm", ""}, filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))) &&
		filepath.Base(path) != "Makefile"
}

// orKernelVersion reads the Makefile beside a kernel's Documentation, if no version is given.
func orKernelVersion(given, dir string) string {
	for ; given == "" && dir != "/"; dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "Documentation" {
			makefile, _ := os.ReadFile(filepath.Join(dir, "../Makefile")) // then it is not a kernel's
			if m := regexp.MustCompile(`VERSION = (\d+)\s+PATCHLEVEL = (\d+)`).FindSubmatch(makefile); m != nil {
				return fmt.Sprintf("%s.%s", m[1], m[2])
			}
		}
	}
	return given
}
