package web

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/finding"
)

// snapshot is the findings at one revision. It is never changed.
type snapshot struct {
	Project
	revision string
	// report has the files' names, and the findings in the order in which they are shown.
	report  finding.Report
	reasons map[string]string
	byID    map[string]*finding.Finding
	// runs have absolute paths.
	runs  []finding.Run
	files named
}

type overview struct {
	Project  string        `json:"project"`
	Version  string        `json:"version"`
	Revision string        `json:"revision"`
	Baseline string        `json:"baseline,omitempty"`
	Stats    finding.Stats `json:"stats"`
}

type acceptance struct {
	Reason string `json:"reason"`
}

// summary is a row of the list.
type summary struct {
	ID       string           `json:"id"`
	Kind     finding.Kind     `json:"kind"`
	Severity finding.Severity `json:"severity"`
	Status   finding.Status   `json:"status"`
	Message  string           `json:"message"`
	Location finding.Location `json:"location"`
	Tools    []string         `json:"tools"`
	Accepted *acceptance      `json:"accepted,omitempty"`
}

type list struct {
	Findings []summary `json:"findings"`
}

type detail struct {
	Finding  finding.Finding `json:"finding"`
	Remedy   string          `json:"remedy,omitempty"`
	Accepted *acceptance     `json:"accepted,omitempty"`
}

func statuses() []finding.Status {
	return []finding.Status{finding.Confirmed, finding.Predicted, finding.Suspected}
}

func newSnapshot(p Project, revision string, r finding.Report, reasons map[string]string) *snapshot {
	r.Findings = slices.Clone(r.Findings)
	surest, gravest := statuses(), finding.Severities()
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int {
		return cmp.Or(slices.Index(surest, a.Status)-slices.Index(surest, b.Status), slices.Index(gravest, a.Severity)-slices.Index(gravest, b.Severity))
	})
	names := map[string]string{}
	name := func(path string) string {
		if names[path] == "" {
			names[path] = p.name(path)
		}
		return names[path]
	}
	s := &snapshot{
		Project: p, revision: revision, report: r.WithPaths(name), reasons: reasons,
		byID: map[string]*finding.Finding{}, runs: r.Stats.Runs, files: namedBy(r.Findings, name),
	}
	isShown := map[string]bool{}
	for i := range s.report.Findings {
		f, path := &s.report.Findings[i], r.Findings[i].Location.File
		if _, isKnown := isShown[path]; !isKnown {
			_, _, err := readWithin([]string{p.Root}, path, 0)
			isShown[path] = err == nil
		}
		// A #line directive can make a scan quote any file.
		if !isShown[path] {
			f.SourceLine = ""
		}
		s.byID[f.ID], f.Trace, f.Evidence = f, orEmpty(f.Trace), orEmpty(f.Evidence)
	}
	return s
}

func (s *snapshot) overview() overview {
	return overview{Project: filepath.Base(s.Root), Version: s.Version, Revision: s.revision, Baseline: s.name(s.Baseline), Stats: s.report.Stats}
}

func (s *snapshot) list() list {
	rows := make([]summary, len(s.report.Findings))
	for i, f := range s.report.Findings {
		tools := []string{}
		for _, evidence := range f.Evidence {
			if !slices.Contains(tools, evidence.Tool) {
				tools = append(tools, evidence.Tool)
			}
		}
		rows[i] = summary{f.ID, f.Kind, f.Severity, f.Status, f.Message, f.Location, tools, s.acceptance(f.ID)}
	}
	return list{rows}
}

func (s *snapshot) detail(f *finding.Finding) detail {
	d := detail{Finding: *f, Accepted: s.acceptance(f.ID)}
	for _, class := range finding.Classes() {
		if class.Kind == f.Kind {
			d.Remedy = class.Remedy
		}
	}
	return d
}

func (s *snapshot) acceptance(id string) *acceptance {
	if reason, isAccepted := s.reasons[id]; isAccepted {
		return &acceptance{reason}
	}
	return nil
}

// orEmpty keeps a list from being written as null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
