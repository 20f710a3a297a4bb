// Package knowledge remembers past crashes with their fixes and analyses, and background documents, and finds those that fit a crash.
//
// A record is stored with terms: the functions, files and words of its stacks, and those that its fix changed. A search
// gathers candidates by the crash's rarest terms, and ranks them as rank.go says. [Evaluate] measures that on a history.
package knowledge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

// The types of records.
const (
	Commit   = "commit"
	Report   = "report"
	Analysis = "analysis"
	Document = "document"
)

// Base is the knowledge of one workspace.
type Base struct {
	*workspace.Workspace
	Warn     func(string)
	Progress func(done, total int)
}

// Tags are given to what is indexed, in place of those that are worked out.
type Tags struct{ Subsystem, Version string }

// summary is what ranking needs of a record. Its version is the workspace's.
type summary struct {
	Type      string       `json:"type"`
	Title     string       `json:"title"`
	Subsystem string       `json:"subsystem,omitempty"`
	Version   string       `json:"version,omitempty"`
	Kind      finding.Kind `json:"kind,omitempty"`
	Frames    []frame      `json:"frames,omitempty"`
	// Files and Functions are those of the fix.
	Files     []string `json:"files,omitempty"`
	Functions []string `json:"functions,omitempty"`
}

// frame is a call in the user's code, so many from the innermost of its stack. Place is its file, or else its module.
type frame struct {
	Function string `json:"f,omitempty"`
	Place    string `json:"p,omitempty"`
	Depth    int    `json:"d,omitempty"`
}

// body is the rest of a record.
type body struct {
	Stack    crash.Stack  `json:"stack,omitempty"`
	Fix      *finding.Fix `json:"fix,omitempty"`
	Analysis string       `json:"analysis,omitempty"`
	// Source is set where it is more exact than the origin.
	Source string `json:"source,omitempty"`
}

// framesOf gives each function once, at its least depth. Other stacks count as deeper than the one that failed.
func framesOf(reports ...crash.Report) (frames []frame) {
	const deepest, mostFrames = 16, 48
	add := func(s crash.Stack, from int) {
		for i, l := range s[:min(len(s), deepest)] {
			f := frame{crash.PlainName(l.Function), placeOf(l), from + i}
			if at := slices.IndexFunc(frames, func(known frame) bool { return known.Function == f.Function && known.Place == f.Place }); at >= 0 {
				frames[at].Depth = min(frames[at].Depth, f.Depth)
			} else if len(frames) < mostFrames && f.Function+f.Place != "" && !crash.IsStartUp(l) {
				frames = append(frames, f)
			}
		}
	}
	for i, r := range reports {
		add(r.Blamed(), min(i, 2))
		add(r.Freed.PastWrappers(), 1+min(i, 2))
		add(r.Allocated.PastWrappers(), 3)
		for _, other := range r.Others {
			add(other.User(), 3)
		}
	}
	return frames
}

// placeOf keeps a file's name and one directory, which are the same on every machine.
func placeOf(l finding.Location) string {
	if l.File == "" && l.Module == crash.KernelImage {
		return ""
	} else if l.File == "" {
		return strings.TrimSuffix(path.Base("/"+l.Module), "/")
	}
	parts := slices.DeleteFunc(strings.Split(path.Clean(l.File), "/"), func(part string) bool { return part == "" || part == ".." })
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}

// newCrash is a record of the first report that has a stack, or else of the first.
func newCrash(id, recordType string, reports []crash.Report, rest body, tags Tags) workspace.Known {
	const shownCalls = 8
	first := reports[max(0, slices.IndexFunc(reports, func(r crash.Report) bool { return len(r.Stack) > 0 }))]
	s := summary{Type: recordType, Title: first.Title(), Kind: first.Kind, Frames: framesOf(reports...), Version: cmp.Or(tags.Version, first.Kernel), Subsystem: tags.Subsystem}
	if rest.Stack = first.Blamed(); rest.Fix != nil {
		s.Files, s.Functions = rest.Fix.Files, rest.Fix.Functions
	}
	if rest.Stack = rest.Stack[:min(len(rest.Stack), shownCalls)]; s.Subsystem == "" {
		s.Subsystem = s.ownSubsystem()
	}
	return encode(id, s, rest, s.terms())
}

// ownSubsystem is the directory that was fixed, or that of the crash.
func (s summary) ownSubsystem() string {
	for _, file := range s.Files {
		if isSource(file) && path.Dir(file) != "." {
			return path.Dir(file)
		}
	}
	for _, f := range s.Frames {
		if name, isModule := strings.CutSuffix(f.Place, ".ko"); isModule {
			return name
		} else if path.Dir(f.Place) != "." {
			return path.Dir(f.Place)
		}
	}
	return ""
}

func encode(id string, s summary, rest body, terms vector) workspace.Known {
	k := workspace.Known{ID: id, Terms: slices.Sorted(maps.Keys(terms))}
	k.Summary, _ = json.Marshal(s) // both are plain data
	k.Body, _ = json.Marshal(rest)
	return k
}

// precedentOf has no more than the summary's fields if the record came without its body.
func precedentOf(k workspace.Known) finding.Precedent {
	var s summary
	var rest body
	_, _ = json.Unmarshal(k.Summary, &s), json.Unmarshal(k.Body, &rest) // what is damaged is empty
	return finding.Precedent{
		ID: k.ID[:min(len(k.ID), shownDigits)], Type: s.Type, Source: cmp.Or(rest.Source, k.Origin), Title: s.Title, Subsystem: s.Subsystem, Version: s.Version,
		Kind: s.Kind, Stack: rest.Stack, Fix: rest.Fix, Analysis: rest.Analysis,
	}
}

const shownDigits = 12

// List gives every record, without its body.
func (b Base) List(ctx context.Context) (all []finding.Precedent, err error) {
	records, err := b.KnownAs(ctx, "")
	for _, k := range records {
		all = append(all, precedentOf(k))
	}
	return all, err
}

// ForgetRecord removes the one whose id starts so, and gives 1, or 0 if there is none.
func (b Base) ForgetRecord(ctx context.Context, prefix string) (int, error) {
	const fewestDigits = 4
	records, err := b.KnownAs(ctx, strings.ToLower(prefix))
	switch {
	case err != nil || len(records) == 0 || len(prefix) < fewestDigits:
		return 0, err
	case len(records) > 1:
		return 0, fmt.Errorf("%d records have an id that starts with %s\n  Give more of it", len(records), prefix)
	}
	return 1, b.Forget(ctx, records[0].ID)
}
