// Package event is the one stream in which all that is learned of watched processes arrives, and its form on disk.
// Verdicts follow from the stream alone, so a saved one gives them again.
package event

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"time"
)

// Kind says which fields of an event count.
type Kind uint8

// The kinds. Their numbers are part of the trace format.
const (
	// Started has the process's name as Text. After an exec, a process has Ended and starts again.
	Started Kind = iota + 1
	Ended
	// Allocated is a sampled block, which stands for Weight bytes.
	Allocated
	Freed
	// Ticked ends an epoch.
	Ticked
	// Measured has the memory that is Used, of the Limit that applies to the process.
	Measured
	// Lost counts the Samples and the Frees that did not arrive.
	Lost
	// Scanned lists, of the blocks born before Epoch, those to which no pointer was found.
	Scanned
	// Confirmed says that LeakSanitizer agrees on a Site.
	Confirmed
	// Curtailed says, as Text, why the result is partial.
	Curtailed
	// Leaked is a label for training: the block that was last at Address is known to be lost.
	Leaked
)

// Event is one thing that has happened. Process is a pid in the watcher's namespace.
type Event struct {
	Kind                  Kind
	Process               uint64
	Address, Size, Weight uint64
	Stack                 *Stack
	*Detail
}

// Detail has the fields of the rarer kinds.
type Detail struct {
	Text           string
	Used, Limit    uint64
	Samples, Frees uint64
	Epoch, Site    uint64
	Unreferenced   []uint64
}

// Header is what holds for a whole stream.
type Header struct {
	// Subject names what was watched, and Way how.
	Subject, Way string
	Epoch        time.Duration
	// DropOneIn is the N of a run whose frees were dropped, or 0.
	DropOneIn uint64
}

// Module is a program or a library.
type Module struct {
	// Path is as the process knows it.
	Path, BuildID string
	// Source is where the watcher can read the file, and Root the process's root. A trace has neither.
	Source, Root string
}

// Frame is an address within a call instruction, in its module's own address space.
type Frame struct {
	Module *Module
	Offset uint64
}

const (
	// SiteCalls is how many calls tell one site from another. Fewer would stop at wrappers, and more would thin out a site's samples.
	SiteCalls = 5
	// MostCalls is how many a stack keeps.
	MostCalls = 32
)

// Stack is calls, innermost first, from outside the allocator. It is shared, and never changed.
type Stack struct {
	Frames []Frame
	// Site and Key are digests of the first SiteCalls frames and of all. They are the same in every run of a build.
	Site, Key uint64
}

// NewStack keeps the slice.
func NewStack(frames []Frame) *Stack {
	s, digest := &Stack{Frames: frames}, fnv.New64a()
	for i, frame := range frames {
		digest.Write(binary.LittleEndian.AppendUint64([]byte(cmp.Or(frame.Module.BuildID, frame.Module.Path)), frame.Offset))
		if s.Key = digest.Sum64(); i < SiteCalls {
			s.Site = s.Key
		}
	}
	return s
}
