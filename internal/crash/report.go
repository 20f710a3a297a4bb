package crash

import "github.com/memward/memward/internal/finding"

// Stack is a chain of calls, innermost first.
type Stack []finding.Location

// Report is one error, or one leak, as a tool told it. A report that was cut off has what came before the cut.
type Report struct {
	Tool string
	// Process is the id of the process, if the log gives it.
	Process string
	// Heading is the line that starts the report.
	Heading string
	Kind    finding.Kind
	// What is the error in words, and Object the memory that it concerns.
	What, Object string
	// Access is "read", "write" or empty, and Size its bytes, if known.
	Access string
	Size   int64
	// Underflow says that the access is before the start of the object.
	Underflow bool

	// Stack leads to the error, or to a leak's allocation.
	Stack            Stack
	Allocated, Freed Stack
	// Owner is the function that declares Variable, at VariableLine.
	Owner        Stack
	Variable     string
	VariableLine int

	// Blocks and Bytes measure a leak. It is Indirect if other leaked blocks point to them.
	Blocks, Bytes int64
	Indirect      bool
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
