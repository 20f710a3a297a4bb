// Package execute runs inputs through a target, confined, and tells what each reached and how it ended.
//
// An [Executor] takes a [Batch] at a time. There are three: for memward's own runtime, which runs a whole batch in
// the target and hands back coverage only where it is new; for AFL++'s fork server; and for any program, without coverage.
// A plain binary is patched, and gets the first.
package execute

import (
	"syscall"
	"time"

	"github.com/memward/memward/internal/fuzz/instrument"
)

// Executor runs inputs. It is for one goroutine.
type Executor interface {
	// Run runs at least the first input, and stops after one that does not end normally. The results last until the next call.
	Run(batch *Batch, options Options) ([]Result, error)
	// Fresh makes the next input the first of its process.
	Fresh()
	// Earlier gives what the latest input's process had run before it.
	Earlier() [][]byte
	// Seen has, for each edge, the classes of count that are not new. The caller keeps it up to date.
	Seen() []byte
	Info() Info
	Close()
}

// CustomMutator is an Executor whose target may have a mutator of its own.
type CustomMutator interface {
	// Mutate adds to mutants what the target makes of some of the inputs.
	Mutate(inputs, mutants *Batch, longest int, seed uint32) error
}

// Info describes a target that has started.
type Info struct {
	// Mode names the executor for people.
	Mode string
	// Edges counts those that there are. Their numbers may have gaps, and are below len(Seen()).
	Edges   int
	Modules []Module
	// Tokens is the dictionary that the target sent.
	Tokens                                             [][]byte
	Persistent, Traces, HasMutator, FindsLeaks, Reuses bool
	// CountsBlocks says that Result.Live is known.
	CountsBlocks bool
	// LoadsLate says that an instrumented library has been loaded too late to give coverage.
	LoadsLate bool
}

// Module is an instrumented program or library.
type Module struct {
	Path string
	// Addresses has one for each edge, from First on.
	First     int
	Addresses []uint32
	// Tokens are those of a patched file. One that was compiled for fuzzing holds its own.
	Tokens []instrument.Token
}

// Want says what a run is to tell, besides how each input ended and the features of those that have a new one.
type Want uint32

// The wants.
const (
	AllFeatures Want = 1 << iota
	FirstFeatures
	// Comparisons and Leaks are for a batch of one.
	Comparisons
	Leaks
	// Stack has an input that passes a limit report where it is, before it is killed.
	Stack
	// Reuse lets a program run several inputs in one process, if its Info says that it can. It does not go with Leaks.
	Reuse
)

// Options says how to run a batch.
type Options struct {
	Want    Want
	Timeout time.Duration
}

// Outcome is how an input ended.
type Outcome uint8

// The outcomes.
const (
	Normal Outcome = iota
	// Rejected is a harness's way of keeping an input out of the corpus.
	Rejected
	Crashed
	TimedOut
	OutOfMemory
)

// Failed reports whether the input's process, or one that it started, had to die.
func (o Outcome) Failed() bool { return o >= Crashed }

// Feature is an edge, and how often it ran: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 or more times.
type Feature uint32

// Edge is the edge's number.
func (f Feature) Edge() int { return int(f >> 8) }

// Class has one bit set, for the count.
func (f Feature) Class() byte { return byte(f) }

// Result is what an input did.
type Result struct {
	Outcome Outcome
	Status  syscall.WaitStatus
	// Live counts the blocks that it allocated, less those that it freed.
	Live int32
	// Path is a hash of its features.
	Path     uint64
	Time     time.Duration
	Features []Feature
	// Details is nil unless the input failed, was traced, or ran without coverage.
	*Details
}

// Details is the rarely needed part of a Result.
type Details struct {
	// Report is what sanitizers said, with bare addresses. Output is the end of the program's own, where that is kept.
	Report, Output string
	Comparisons    []Comparison
}

// ExitCode is as a shell gives it.
func (r Result) ExitCode() int {
	if r.Status.Signaled() {
		return 128 + int(r.Status.Signal())
	}
	return r.Status.ExitStatus()
}

// ComparisonKind says what was compared.
type ComparisonKind uint8

// The kinds of comparison. Of a Constant and a SwitchCase, Right is the constant; a SwitchValue has only Left.
const (
	Variables ComparisonKind = iota
	Constant
	SwitchValue
	SwitchCase
	Memory
)

// Comparison is laid out as the runtime writes it. Numbers are little-endian.
type Comparison struct {
	Site uint32
	Kind ComparisonKind
	// Size is in bytes, and 0 for Memory of unknown length.
	Size        uint8
	_           [2]byte
	Left, Right [32]byte
}
