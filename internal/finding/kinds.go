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
		{ContainerOverflow, "Container overflow", []int{119}, High,
			"A container is read or written past its size, within its capacity.", "Check the index against the container's size."},
		{NegativeSize, "Negative size", []int{195}, High,
			"A negative length is passed to a function that takes it as unsigned.", "Check the length before it is converted."},
		{WildAccess, "Wild access", []int{119}, High,
			"An address that belongs to no object is read, written or called.", "Find where the pointer or its index was computed."},
		{UseAfterPoison, "Use of poisoned memory", []int{825}, High,
			"Memory is used that the program's own allocator marked as off limits.", "Check the object's lifetime and bounds in its pool."},
		{OverlappingCopy, "Overlapping copy", []int{475}, Medium,
			"The source and the destination of a copy overlap.", "Use memmove."},
		{StackExhaustion, "Stack exhaustion", []int{674}, Medium,
			"The stack runs out.", "Bound the recursion, and move large local variables to the heap."},
		{BadAllocation, "Impossible allocation", []int{789}, Medium,
			"An allocator is asked for a size or an alignment that it cannot give.", "Check the size, and the arithmetic that yields it."},
		{RuntimeError, "Other run-time error", []int{758}, Medium,
			"A sanitizer stopped the program for a fatal signal or an error of no other kind.", "Read the sanitizer's own report."},
		{Hang, "Hang", []int{835}, Low,
			"An input keeps the program running past the time limit.", "Make sure that each round of the loop uses up some input, and bound the work."},
		{OutOfMemory, "Out of memory", []int{770}, Medium,
			"An input makes the program grow past the memory limit.", "Bound what an input may make the program allocate."},
		{DataRace, "Data race", []int{362}, Medium,
			"Two threads use the same memory with nothing to order them, and one writes.", "Hold one lock at both places, or make the variable atomic."},
		{Deadlock, "Deadlock", []int{833}, Medium,
			"Locks are taken in orders that can block each other for ever.", "Take them in one order everywhere."},
		{AssertionFailure, "Failed assertion", []int{617}, Medium,
			"The program or the kernel finds a state that it rules out, and stops.", "Find what broke the condition."},
		{MemoryCorruption, "Memory corruption", []int{119}, High,
			"An allocator or a list finds its own records overwritten.", "Run the same work under a sanitizer, which stops at the write."},
		{RefcountError, "Wrong reference count", []int{911}, High,
			"A reference count falls below zero, rises from zero or overflows.", "Pair each reference that is taken with one release."},
		{KernelWarning, "Kernel warning", []int{754}, Low,
			"The kernel finds a state that it should not be in, and goes on.", "Read the condition at the line that warns."},
		{KernelPanic, "Kernel panic", []int{248}, Medium,
			"The kernel stops, for an error of no other kind.", "Read the kernel's own report."},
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

// Family is the same for the kinds that different tools may give to one bug.
func (k Kind) Family() Kind {
	switch k {
	case StackOverflow, GlobalOverflow, ContainerOverflow, NegativeSize, WildAccess:
		return HeapOverflow
	case DoubleFree:
		return UseAfterFree
	case MismatchedFree:
		return InvalidFree
	default:
		return k
	}
}

// SpansFunction holds for running out of stack, time or memory, which happens at any line of the function at fault.
func (k Kind) SpansFunction() bool { return k == StackExhaustion || k == Hang || k == OutOfMemory }

// Severities lists the severities, the gravest first.
func Severities() []Severity { return []Severity{High, Medium, Low} }

// AtLeast reports whether s is as grave as the threshold, or graver.
func (s Severity) AtLeast(threshold Severity) bool {
	return slices.Index(Severities(), s) <= slices.Index(Severities(), threshold)
}

// Class describes the kind, which must be one of Kinds.
func (k Kind) Class() Class { return Classes()[slices.Index(Kinds(), k)] }
