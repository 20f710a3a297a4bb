package finding

// Crash is what triage keeps of the reports of one bug, besides their stacks. All but Sources is of the fullest report.
type Crash struct {
	// Sources are the first files that show it, with the line at which a report starts.
	Sources []Location `json:"sources"`
	// Access is "read" or "write".
	Access    string   `json:"access,omitempty"`
	Address   string   `json:"address,omitempty"`
	Registers []Value  `json:"registers,omitempty"`
	Kernel    string   `json:"kernel,omitempty"`
	Modules   []string `json:"modules,omitempty"`
	// IsFlaky says that no input gave it every time.
	IsFlaky bool `json:"flaky,omitempty"`
}

// Triaging says how much of a batch was read.
type Triaging struct {
	Files int `json:"files"`
	// Unread are the files that gave nothing, and why.
	Unread []Gap `json:"unread,omitempty"`
}

// Precedent is a record of the knowledge base that fits a crash.
type Precedent struct {
	ID string `json:"id"`
	// Type is "commit", "report", "analysis" or "document", and Source its repository, file or address.
	Type   string `json:"type"`
	Source string `json:"source"`
	// Title is the crash's, or the document's.
	Title     string `json:"title"`
	Subsystem string `json:"subsystem,omitempty"`
	Version   string `json:"version,omitempty"`
	// Score orders the answers to one question, and Reasons says what they share with it.
	Score   float64  `json:"score,omitempty"`
	Reasons []string `json:"reasons,omitempty"`

	Kind  Kind       `json:"kind,omitempty"`
	Stack []Location `json:"stack,omitempty"`
	Fix   *Fix       `json:"fix,omitempty"`
	// Analysis is what its author wrote, or a document's text.
	Analysis string `json:"analysis,omitempty"`
}

// Fix is a commit that removed a crash.
type Fix struct {
	Commit  string   `json:"commit"`
	Subject string   `json:"subject"`
	Date    string   `json:"date"`
	Files   []string `json:"files"`
	// Functions are those that its hunks are in, and Fixes the commits that it names as having brought the bug.
	Functions []string `json:"functions,omitempty"`
	Fixes     []string `json:"fixes,omitempty"`
	Diff      string   `json:"diff,omitempty"`
}
