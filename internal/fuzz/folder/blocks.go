package folder

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/settings"
)

const (
	// mostPerBug bounds the disk that a shallow bug takes.
	mostPerBug = 1000
	// A block is full at either.
	blockEntries, blockBytes = 256, 16 << 20
)

// Packed describes a crashing input in a block, whose .gz file holds the inputs end to end.
type Packed struct {
	ID       int `json:"id"`
	ExitCode int `json:"exit_code"`
	Size     int `json:"size"`
	// Bug is the name of the file that stands for it, and Path a hash of the edges that it ran.
	Bug  string `json:"bug"`
	Path uint64 `json:"path,string"`
}

// Name is the one that it is exported by.
func (p Packed) Name() string { return fmt.Sprintf("id_%06d_exitcode_%d.crash", p.ID, p.ExitCode) }

// meta is a block's .meta file.
type meta struct {
	Version int      `json:"version"`
	Entries []Packed `json:"entries"`
}

// blocks holds the block that is being filled.
type blocks struct {
	number, nextID int
	entries        []Packed
	data           []byte
	saved          int
	paths          map[string]map[uint64]bool
}

func (b *blocks) admit(p Packed) bool {
	if b.paths[p.Bug] == nil {
		b.paths[p.Bug] = map[uint64]bool{}
	}
	if b.paths[p.Bug][p.Path] || len(b.paths[p.Bug]) >= mostPerBug {
		return false
	}
	b.paths[p.Bug][p.Path] = true
	return true
}

func (f *Folder) resumeBlocks() {
	f.blocks.paths = map[string]map[uint64]bool{}
	for _, path := range metaFiles(f.path(crashDir)) {
		var number int
		_, _ = fmt.Sscanf(filepath.Base(path), "block_%d", &number) // metaFiles has matched it
		f.blocks.number = max(f.blocks.number, number+1)
		m, _ := readMeta(path) // export says what is wrong with it
		for _, p := range m.Entries {
			f.blocks.admit(p)
			f.blocks.nextID = max(f.blocks.nextID, p.ID+1)
		}
	}
}

// Pack keeps a crashing input, unless one of the same bug took the same path. It is on disk after the next Flush.
func (f *Folder) Pack(bug string, input []byte, exitCode int, path uint64) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	b := &f.blocks
	p := Packed{b.nextID, exitCode, len(input), filepath.Base(bug), path}
	if !b.admit(p) {
		return nil
	}
	b.nextID, b.entries, b.data = b.nextID+1, append(b.entries, p), append(b.data, input...)
	if len(b.entries) < blockEntries && len(b.data) < blockBytes {
		return nil
	}
	err := f.writeBlock()
	b.number, b.entries, b.data, b.saved = b.number+1, nil, nil, 0
	return err
}

// Flush writes the block that is being filled.
func (f *Folder) Flush() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.writeBlock()
}

// writeBlock writes the inputs first. They only grow, so they always hold what the .meta file lists.
func (f *Folder) writeBlock() error {
	b := &f.blocks
	if b.saved == len(b.entries) {
		return nil
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write(b.data) // a Buffer never fails
	zipper.Close()
	name := fmt.Sprintf("block_%06d", b.number)
	if err := f.write(packed.Bytes(), crashDir, name+".gz"); err != nil {
		return err
	}
	text, _ := json.MarshalIndent(meta{formatVersion, b.entries}, "", " ") // it holds only numbers and strings
	b.saved = len(b.entries)
	return f.write(append(text, '\n'), crashDir, name+".meta")
}

func metaFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be read has no blocks
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "block_") && strings.HasSuffix(name, ".meta") && !IsInput(name) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func readMeta(path string) (meta, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return meta{}, err
	}
	return parseMeta(data)
}

func parseMeta(data []byte) (m meta, err error) {
	if err := json.Unmarshal(data, &m); err != nil || m.Version < 1 {
		return meta{}, errors.New("it is damaged")
	}
	if m.Version > formatVersion {
		return meta{}, errors.New("a newer memward wrote it")
	}
	for _, p := range m.Entries {
		if p.Size < 0 || p.Size > settings.LongestInput || p.ID < 0 {
			return meta{}, errors.New("it is damaged")
		}
	}
	return m, nil
}

// Unpack visits the inputs in the blocks of an output folder, of its crashes, or of one block. It goes on past a damaged block.
func Unpack(path string, visit func(Packed, []byte) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w\n  Name the folder that was given to -o", path, errors.Unwrap(err))
	}
	metas := metaFiles(path)
	if !info.IsDir() {
		metas = []string{strings.TrimSuffix(path, filepath.Ext(path)) + ".meta"}
	} else if IsOutput(path) {
		metas = metaFiles(filepath.Join(path, crashDir))
	} else if metas == nil && !IsOutput(filepath.Join(path, "..")) {
		return fmt.Errorf("%s is not an output folder of memward fuzz, and holds no blocks\n  Name the folder that was given to -o", path)
	}
	for _, name := range metas {
		if failure := unpackBlock(name, visit); failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot unpack %s: %w", name, failure))
		}
	}
	return err
}

func unpackBlock(metaPath string, visit func(Packed, []byte) error) error {
	m, err := readMeta(metaPath)
	if err != nil {
		return err
	}
	file, err := os.Open(strings.TrimSuffix(metaPath, ".meta") + ".gz")
	if err != nil {
		return err
	}
	defer file.Close()
	inputs, err := gzip.NewReader(file)
	for i := 0; i < len(m.Entries) && err == nil; i++ {
		input := make([]byte, m.Entries[i].Size)
		if _, err = io.ReadFull(inputs, input); err == nil {
			err = visit(m.Entries[i], input)
		}
	}
	return err
}
