package finding

// Spec is what the analysis inferred about a function, in the program's own names.
type Spec struct {
	Location Location `json:"location"`
	// Requires is the memory that callers must supply.
	Requires []string   `json:"requires"`
	Cases    []SpecCase `json:"cases"`
	// Outline says that the function may do more to memory than the cases tell.
	Outline bool `json:"outline"`
	// Lists is what it does to linked lists of any length.
	Lists []ListSpec `json:"lists,omitempty"`
}

// ListSpec is a precondition on the shape of memory, and the ways in which a function ends from it.
type ListSpec struct {
	Requires []string   `json:"requires"`
	Ensures  [][]string `json:"ensures"`
}

// SpecCase is one way in which a function ends.
type SpecCase struct {
	// When is the precondition, and Ensures the postcondition.
	When    []string `json:"when"`
	Ensures []string `json:"ensures"`
}
