package check

import (
	"testing"

	"github.com/memward/memward/internal/settings"
)

const soundProof = `{"version": 1, "args": ["./prog"], "limits": {}, "finding": {"kind": "leak", "evidence": [{"tool": "fuzz"}]}}`

func FuzzProof(f *testing.F) {
	f.Add([]byte(soundProof))
	f.Add([]byte(`{"version": 1, "limits": {}, "finding": {"kind": "leak", "evidence": [{}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := parseProof(data); err == nil && (len(p.Finding.Evidence) != 1 || p.Limits != nil && len(p.Args) == 0) {
			t.Errorf("%+v was taken", p)
		} else if err != nil && string(data) == soundProof {
			t.Error(err)
		}
	})
}

func TestAnIDCannotLeadOutOfTheWorkspace(t *testing.T) {
	for _, id := range []string{"../x", "/x", "a/b", "", ".."} {
		if dir, err := makeProofDir(&settings.Settings{Workspace: t.TempDir()}, id); err == nil {
			t.Errorf("the id %q made %s", id, dir)
		}
	}
}
