package finding

// Verdict is what the analysis can say about one memory access.
type Verdict string

// The verdicts. They rest on inferred preconditions, so they prove nothing.
const (
	Suspect    Verdict = "suspect"    // on some path it may go wrong
	Unexplored Verdict = "unexplored" // paths to it were dropped or never followed, or its object is unknown
	Clean      Verdict = "clean"
)

// Access is a memory access that the analysis did not clear.
type Access struct {
	Location Location `json:"location"`
	Verdict  Verdict  `json:"verdict"`
	// Instruction is the IR instruction, as text.
	Instruction string `json:"instruction"`
	// Executed counts the times that symbolic execution ran it.
	Executed int `json:"executed"`
	// Stacks are chains of calls, outermost first, that lead to it.
	Stacks [][]Location `json:"stacks,omitempty"`
	// SourceLine is the text at Location as it was scanned. Engines leave it empty.
	SourceLine string  `json:"source_line,omitempty"`
	Review     *Review `json:"review,omitempty"`
}
