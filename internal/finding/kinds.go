package finding

import "slices"

// Class describes a kind of error, apart from any one finding of it.
type Class struct {
	Kind  Kind
	Title string
	// CWEs lists the weaknesses that findings of the kind belong to, the usual one first.
	CWEs     []int
	Severity Severity
	// Meaning says what went wrong, and Remedy how it is usually fixed.
	Meaning, Remedy string
}

// Classes describes every kind.
func Classes() []Class {
	const checkBounds = "Check the index or length against the buffer's size, and leave room for a string's terminator."
	return []Class{
		{HeapOverflow, "Heap buffer overflow", []int{122, 124, 127}, High,
			"Memory is read or written outside the bounds of a heap block.", checkBounds},
		{StackOverflow, "Stack buffer overflow", []int{121, 124, 127}, High,
			"Memory is read or written outside the bounds of a local variable.", checkBounds},
		{GlobalOverflow, "Global buffer overflow", []int{787, 125, 124, 127}, High,
			"Memory is read or written outside the bounds of a global variable or a literal.", checkBounds},
		{UseAfterFree, "Use after free", []int{416}, High,
			"A heap block is used after it was freed, or after realloc moved it.",
			"Free the block after its last use. Across realloc, keep offsets and not pointers."},
		{UseAfterReturn, "Use after return or scope", []int{562}, High,
			"A local variable is used after its function returned or its scope ended.",
			"Declare the variable in the scope that uses it, or put the data on the heap."},
		{DoubleFree, "Double free", []int{415}, High,
			"A heap block is freed twice.",
			"Give the block one owner, and clear the pointer when the block is freed."},
		{InvalidFree, "Invalid free", []int{590, 761}, High,
			"A pointer that is not the start of a heap block is freed.",
			"Free only the pointer that the allocator returned."},
		{MismatchedFree, "Mismatched free", []int{762}, Medium,
			"A block is released by a function that does not belong to its allocator.",
			"Pair malloc with free, new with delete, and new[] with delete[]."},
		{Leak, "Memory leak", []int{401}, Low,
			"The last pointer to a heap block is lost before the block is freed.",
			"Free the block on every path, error paths included, or hand it to an owner."},
		{NullDeref, "Null pointer dereference", []int{476, 690}, Medium,
			"A null pointer is read, written or called through.",
			"Test the pointer before its first use."},
		{UninitializedRead, "Read of uninitialised memory", []int{457}, Medium,
			"A value is used before anything was stored in it.",
			"Initialise the variable or block on every path that leads to the use."},
	}
}

// Kinds lists every kind.
func Kinds() []Kind {
	var kinds []Kind
	for _, class := range Classes() {
		kinds = append(kinds, class.Kind)
	}
	return kinds
}

// Severities lists the severities, the gravest first.
func Severities() []Severity { return []Severity{High, Medium, Low} }

// AtLeast reports whether s is as grave as the threshold, or graver.
func (s Severity) AtLeast(threshold Severity) bool {
	return slices.Index(Severities(), s) <= slices.Index(Severities(), threshold)
}

// Class describes the kind, which must be one of Kinds.
func (k Kind) Class() Class { return Classes()[slices.Index(Kinds(), k)] }
