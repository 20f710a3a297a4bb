// Package web is the dashboard: one page, which reads either a server's JSON API or a copy of its answers.
//
//	Store ─ snapshot ─┬─ API ───────┬─ page
//	                  └─ WriteFile ─┘
//
// A snapshot decides all that is shown, and which files may be read, so the server and the file cannot differ.
package web

import (
	"context"
	"path/filepath"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch"
)

// Store has what the dashboard shows, with absolute paths.
type Store interface {
	// Revision changes when Findings would, and is empty while there are none to ask for.
	Revision(ctx context.Context) (string, error)
	// Findings includes the accepted ones, which reasons has by their ids.
	Findings(ctx context.Context) (r finding.Report, reasons map[string]string, err error)
	Accept(ctx context.Context, id, reason string) error
	Reopen(id string) error
	Watches() []watch.Series
}

// Project is where things are. No file outside Root and Workspace is shown.
type Project struct {
	Root, Workspace, Baseline string
	// Version is memward's.
	Version string
}

// name is how the page and the API call a file: from the root if it is under it, else in full.
func (p Project) name(path string) string {
	if relative, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
