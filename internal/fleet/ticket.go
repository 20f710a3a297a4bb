package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/workspace"
)

const ticketVersion = 1

// ticket is a workspace's note of the job that it has not collected. With it, a submitter that was killed finds its job again.
type ticket struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Work is a digest of what was asked for.
	Work string `json:"work"`
	// Earlier are the jobs that it has replaced, whose crashes are still to be collected.
	Earlier []string `json:"earlier,omitempty"`

	path string
}

// readTicket has no ID if there is none. A scan has its own, so that it does not replace a check.
func readTicket(dir string, fuzzes bool) (t ticket, err error) {
	name := "scan.json"
	if fuzzes {
		name = "check.json"
	}
	if dir, err = workspace.Folder(dir, "fleet"); err != nil {
		return t, err
	}
	data, _ := os.ReadFile(filepath.Join(dir, name)) // then there is none
	if json.Unmarshal(data, &t) != nil || t.Version != ticketVersion {
		t = ticket{Version: ticketVersion}
	}
	t.path = filepath.Join(dir, name)
	return t, nil
}

func (t ticket) write() error {
	data, _ := json.Marshal(t) // it is strings
	return atomicfile.WriteDurably(t.path, data)
}

func (t ticket) remove() error { return os.Remove(t.path) }
