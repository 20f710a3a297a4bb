package crash

import "github.com/memward/memward/internal/finding"

// Stack is a chain of calls, innermost first.
type Stack []finding.Location

// Report is one error, or one leak, as a tool told it. A report that was cut off has what came before the cut.
type Report struct {
	Tool string
	// Process is the id of the process, if the log gives it.
	Process string
	// Heading is the text that starts the report, at Line of its log.
	Heading string
	Line    int
	Kind    finding.Kind
	// What is the error in words, and Object the memory that it concerns.
	What, Object string
	// Access is "read", "write" or empty, and Size its bytes, if known.
	Access string
	Size   int64
	// Underflow says that the access is before the start of the object.
	Underflow bool
	// Address is nil if it is not known. It lies ObjectOffset bytes into a block of ObjectSize, if that is not 0.
	Address                  *uint64
	ObjectSize, ObjectOffset int64

	// Stack leads to the error, or to a leak's allocation.
	Stack            Stack
	Allocated, Freed Stack
	// Others are those of other threads, locks or accesses.
	Others []Stack
	// Owner is the function that declares Variable, at VariableLine.
	Owner        Stack
	Variable     string
	VariableLine int

	// Blocks and Bytes measure a leak. It is Indirect if other leaked blocks point to them.
	Blocks, Bytes int64
	Indirect      bool

	// Registers are named in lower case. Kernel is the release, and Modules those that were loaded.
	Registers []finding.Value
	Kernel    string
	Modules   []string
	// Note says what is doubtful.
	Note string
}

// WithPaths returns a copy of the report in which every source file's path is renamed.
func (r Report) WithPaths(rename func(string) string) Report {
	for _, stack := range []*Stack{&r.Stack, &r.Allocated, &r.Freed, &r.Owner} {
		*stack = append(Stack(nil), *stack...)
		for i, frame := range *stack {
			if frame.File != "" {
				(*stack)[i].File = rename(frame.File)
			}
		}
	}
	return r
}
