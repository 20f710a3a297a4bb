package memo

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
)

// version changes with the layout of an archive. That of the engine's types goes with the build, which callers put in the salt.
const version = 2

// archive is what a scan leaves for the next. Its encoding is followed by a checksum.
type archive struct {
	Version int
	// Classes names the members of Sets.
	Classes []uint64
	Sets    []storedSet
	Entries []*entry
}

type storedSet struct {
	Name    uint64
	Members flow.Set
}

// entry is one analysis, and all that it rests on.
type entry struct {
	Proc uint64
	Role digest
	// Ran are the callees that were run in place, Consulted those whose code was read, and Asked those whose summaries were.
	Ran, Consulted, Asked []dependency
	// Sets are the sets of classes that Summary and Result name.
	Sets []uint64
	// Meaning is the digest of the summary.
	Meaning         digest
	Queries         int
	Summary, Result []byte
}

type dependency struct {
	Proc   uint64
	Digest digest
}

// Load adds an archive's contents to the store, unless it is damaged. Nothing else may be using the store.
func (s *Store) Load(data []byte) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return
	}
	var a archive
	if s.schema.decode(nil, nil, data[:end], &a) != nil || a.Version != version || slices.Contains(a.Entries, nil) {
		return
	}
	classes := make([]flow.Class, len(a.Classes))
	for i, name := range a.Classes {
		classes[i] = flow.Class(s.classes.ids[name])
	}
	for _, set := range a.Sets {
		if writes := s.renumber(set.Members, classes); writes != nil {
			s.oldSets[set.Name] = writes
		}
	}
	for _, e := range a.Entries {
		s.old[e.Proc] = append(s.old[e.Proc], e)
	}
}

// renumber returns nil for a set with a class that this build does not have.
func (s *Store) renumber(members flow.Set, classes []flow.Class) *flow.Writes {
	set := flow.NewSet(len(s.classes.of))
	for old := range members.All() {
		if int(old) >= len(classes) || classes[old] == flow.AnyClass {
			return nil
		}
		set.Add(classes[old])
	}
	return flow.WritesOf(set)
}

// HasNews reports whether any analysis was kept, and not found.
func (s *Store) HasNews() bool { return s.changed }

// ArchiveOf returns the analyses of some functions that were found or kept, for Open.
func (s *Store) ArchiveOf(procs []*ir.Proc) []byte {
	a := archive{Version: version, Classes: s.classes.of}
	for _, proc := range procs {
		a.Entries = append(a.Entries, s.current[proc.ID]...)
	}
	needed := map[uint64]bool{}
	for _, e := range a.Entries {
		for _, name := range e.Sets {
			needed[name] = true
		}
	}
	maps.Copy(s.newSets, s.oldSets)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		members := flow.NewSet(len(a.Classes))
		for class := range s.newSets[name].All() {
			members.Add(class)
		}
		a.Sets = append(a.Sets, storedSet{name, members})
	}
	w, err := s.schema.encode(nil, &a)
	if err != nil {
		return nil
	}
	return binary.LittleEndian.AppendUint32(w.data, crc32.ChecksumIEEE(w.data))
}
