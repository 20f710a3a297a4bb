package dump

import (
	"bytes"
	"io"
	"testing"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/symbol"
)

type noFiles struct{}

func (noFiles) Find(string, string) *symbol.Binary               { return nil }
func (noFiles) Locate(finding.Location) (*symbol.Binary, uint64) { return nil, 0 }

// Real dumps are read by the scripts explain_core and explain_kernel.
func FuzzRead(f *testing.F) {
	for _, start := range []string{kdumpMark + "\x06", flatMark, "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x04\x00\x3e\x00\x01"} {
		f.Add([]byte(start))
		f.Add(append([]byte(start), make([]byte, 3*pageSize)...))
		f.Add(append([]byte(start), bytes.Repeat([]byte{0xff}, 3*pageSize)...))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		d := &Dump{files: noFiles{}}
		if err := d.read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))); err == nil && d.memory == nil {
			t.Error("it has been read, and has no memory")
		}
	})
}
