// Package report shows a finding.Report as text, JSON or SARIF.
// A view depends on the report and its options alone, so equal reports give equal bytes.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/memward/memward/internal/finding"
)

// Options says how to show a report, whose paths are absolute.
type Options struct {
	Format string
	// Dir is the reader's directory. Text and JSON give paths from it, as compilers do.
	Dir string
	// Repository is the top of the checkout. SARIF gives paths from it, as GitHub needs.
	Repository string
	// Version is memward's.
	Version string
	Colour  bool
	// Verbose names, in text, what was skipped or cut short.
	Verbose bool
	// OmitsSummary leaves out the last line of text.
	OmitsSummary bool
}

// Write shows a report.
func Write(w io.Writer, r finding.Report, o Options) error {
	switch o.Format {
	case "text":
		return writeText(w, r.WithPaths(o.Path), o)
	case "json":
		return writeJSON(w, withLists(r.WithPaths(o.Path)))
	case "dot":
		return writeDOT(w, r.WithPaths(o.Path))
	case "sarif":
		return writeJSON(w, sarifOf(r.WithPaths(func(path string) string { return within(o.Repository, path) }), o.Version))
	}
	return fmt.Errorf("unknown format '%s'", o.Format)
}

// Path is how text and JSON name a file: from Dir if it is in the project, else in full.
func (o Options) Path(path string) string {
	if filepath.IsAbs(within(o.Repository, path)) {
		return within(o.Dir, path)
	}
	if relative, err := filepath.Rel(o.Dir, path); err == nil {
		return relative
	}
	return path
}

// within makes a path relative to dir, if it is inside it.
func within(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// withLists keeps the lists that the schema requires from being written as null.
func withLists(r finding.Report) finding.Report {
	r.Findings = append([]finding.Finding{}, r.Findings...)
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Trace = append([]finding.Step{}, f.Trace...)
		f.Evidence = append([]finding.Evidence{}, f.Evidence...)
	}
	return r
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
