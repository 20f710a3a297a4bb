// Package finding is the data model that every engine produces and every view shows.
package finding

// Kind is the class of a memory error.
type Kind string

// The kinds that static analysis reports. Overflows include underflows.
const (
	HeapOverflow      Kind = "heap-buffer-overflow"
	StackOverflow     Kind = "stack-buffer-overflow"
	GlobalOverflow    Kind = "global-buffer-overflow"
	UseAfterFree      Kind = "use-after-free"
	UseAfterReturn    Kind = "use-after-return"
	DoubleFree        Kind = "double-free"
	InvalidFree       Kind = "invalid-free"
	MismatchedFree    Kind = "mismatched-free"
	Leak              Kind = "leak"
	NullDeref         Kind = "null-deref"
	UninitializedRead Kind = "uninitialized-read"
)

// The kinds that only a run reports.
const (
	ContainerOverflow Kind = "container-overflow"
	NegativeSize      Kind = "negative-size"
	WildAccess        Kind = "wild-access"
	UseAfterPoison    Kind = "use-after-poison"
	OverlappingCopy   Kind = "overlapping-copy"
	StackExhaustion   Kind = "stack-exhaustion"
	BadAllocation     Kind = "bad-allocation"
	RuntimeError      Kind = "runtime-error"
	Hang              Kind = "hang"
	OutOfMemory       Kind = "out-of-memory"
	DataRace          Kind = "data-race"
	Deadlock          Kind = "deadlock"
	AssertionFailure  Kind = "assertion-failure"
	MemoryCorruption  Kind = "memory-corruption"
	RefcountError     Kind = "refcount-error"
	KernelWarning     Kind = "kernel-warning"
	KernelPanic       Kind = "kernel-panic"
)

// Severity is how much harm an error can do.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Status is how sure a finding is.
type Status string

// The statuses.
const (
	Suspected Status = "suspected"
	Predicted Status = "predicted"
	Confirmed Status = "confirmed"
)

// Event is what happens at a step of a trace.
type Event string

// The events.
const (
	Allocated Event = "allocated"
	Declared  Event = "declared"
	Assigned  Event = "assigned"
	Branched  Event = "branch"
	Called    Event = "call"
	Freed     Event = "freed"
	Ended     Event = "scope-ended"
	Lost      Event = "lost"
	Failed    Event = "error"
)

// Location is a place in a program.
type Location struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	Function string `json:"function,omitempty"`
	// Module, BuildID and Offset place code that has no source.
	Module  string `json:"module,omitempty"`
	BuildID string `json:"build_id,omitempty"`
	Offset  uint64 `json:"offset,omitempty"`
	// FunctionOffset stands in for Offset where a report counts from a symbol. Symbol is set if that is a part or a clone of Function.
	FunctionOffset uint64 `json:"function_offset,omitempty"`
	Symbol         string `json:"symbol,omitempty"`
}

// Step is one event on the way to an error.
type Step struct {
	Location
	Event   Event  `json:"event"`
	Message string `json:"message"`
}

// Value is one of the values that trigger an error.
type Value struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Evidence is one tool's support for a finding.
type Evidence struct {
	Tool    string  `json:"tool"`
	Witness []Value `json:"witness,omitempty"`
	// Command is what was running when the tool saw the error.
	Command string `json:"command,omitempty"`
	// Input is the file that leads to the error, and Note what else it takes to see it again.
	Input string `json:"input,omitempty"`
	Note  string `json:"note,omitempty"`
	// Count is how often it was seen. For a leak it counts blocks, and Bytes is their size.
	Count int64 `json:"count,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// Message and Trace are the tool's own account of what it saw.
	Message string `json:"message,omitempty"`
	Trace   []Step `json:"trace,omitempty"`
	// Reproduce is a shell command that shows the error again, and Report what the sanitizer printed.
	Reproduce string `json:"reproduce,omitempty"`
	Report    string `json:"report,omitempty"`
	// Driver is the source of a generated call.
	Driver string `json:"driver,omitempty"`
	// Flaky says that it does not come back every time, and so proves nothing.
	Flaky bool `json:"flaky,omitempty"`
	// Growth is set by watch, whose Bytes are an estimate.
	Growth *Growth `json:"growth,omitempty"`
	// Crash is set by triage.
	Crash *Crash `json:"crash,omitempty"`
}

// Finding is one bug.
type Finding struct {
	ID       string     `json:"id"`
	Kind     Kind       `json:"kind"`
	CWE      int        `json:"cwe"`
	Severity Severity   `json:"severity"`
	Status   Status     `json:"status"`
	Message  string     `json:"message"`
	Location Location   `json:"location"`
	Trace    []Step     `json:"trace"`
	Evidence []Evidence `json:"evidence"`
	// SourceLine is the text at Location as it was scanned. Engines leave it empty.
	SourceLine string `json:"source_line,omitempty"`
	// The rest is set by triage. Fingerprint is the same for a crash in any build, and may be shared by bugs in one function.
	Title       string      `json:"title,omitempty"`
	Fingerprint string      `json:"fingerprint,omitempty"`
	Similar     []Precedent `json:"similar,omitempty"`
	// Causes, the likeliest first, and Explanation are set by triage explain and by check.
	Causes      []Cause      `json:"causes,omitempty"`
	Explanation *Explanation `json:"explanation,omitempty"`
	Review      *Review      `json:"review,omitempty"`
	// Pursuit is set on what check or confirm has tried to prove, and could not.
	Pursuit *Pursuit `json:"pursuit,omitempty"`
}
