package finding

// Progress is how near the fuzzer came to a finding.
type Progress string

// The degrees of progress.
const (
	Reached    Progress = "reached"
	NotReached Progress = "not-reached"
	// OutOfReach is code that is in none of the programs that were fuzzed.
	OutOfReach Progress = "out-of-reach"
	NotFuzzed  Progress = "not-fuzzed"
)

// Pursuit is what was tried in vain.
type Pursuit struct {
	Fuzzer Progress `json:"fuzzer"`
	// Nearest is, of the lines that ran, the closest to a finding that was not reached.
	Nearest Location `json:"nearest,omitzero"`
	// Call says why a generated call proved nothing.
	Call string `json:"call,omitempty"`
}

// Stage is a part of a check.
type Stage struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// Fault is why it could not be done, or not in full.
	Fault string `json:"fault,omitempty"`
}
