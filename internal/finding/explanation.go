package finding

// Cause is a place that may have to change, for a crash to go away.
type Cause struct {
	Location
	Reason string `json:"reason"`
	Fix    string `json:"fix"`
	// Score orders the causes of one crash. It is no probability.
	Score float64 `json:"score,omitempty"`
	// Step is the id of the taint step that ends here.
	Step int `json:"step"`
	// Model is set if it is a model's choice.
	Model string `json:"model,omitempty"`
}

// Explanation has the result of each step from a crash to its cause.
type Explanation struct {
	Start  Start  `json:"start"`
	Object Object `json:"object"`
	// Taint has parents before their children. A step's id is its place, counted from 1.
	Taint []TaintStep `json:"taint"`
	// RootCause is the first of the finding's causes.
	RootCause *Cause `json:"root_cause,omitempty"`
	// Notes say what was missing, or was left undone.
	Notes []string `json:"notes,omitempty"`
}

// Start is what is known before the source is read.
type Start struct {
	Summary    string      `json:"summary"`
	Hypotheses []string    `json:"hypotheses"`
	Similar    []Precedent `json:"similar,omitempty"`
	Background []Precedent `json:"background,omitempty"`
}

// Object is what is directly at fault.
type Object struct {
	Location
	// Expression is the bad pointer or value. Type and Field are those that were reached through a null pointer, and
	// otherwise those that hold the bad value.
	Expression string `json:"expression"`
	Type       string `json:"type,omitempty"`
	Field      string `json:"field,omitempty"`
	// The rest is of the machine that crashed, and so may be other people's data.
	Instruction string `json:"instruction,omitempty"`
	Value       string `json:"value,omitempty"`
	Block       string `json:"block,omitempty"`
}

// TaintStep is a statement that a bad value may have come through.
type TaintStep struct {
	ID int `json:"id"`
	// Parent is the next step towards the crash, and 0 at the crash.
	Parent          int    `json:"parent"`
	FileName        string `json:"file_name"`
	VariableName    string `json:"variable_name"`
	Line            int    `json:"line"`
	Column          int    `json:"column"`
	CurrentFunction string `json:"current_function"`
	Explain         string `json:"explain"`
	// End says that the value may have gone bad here.
	End bool `json:"end"`
	// Abandoned says why it led nowhere.
	Abandoned string `json:"abandoned,omitempty"`
	// Model is set if a model has claimed it.
	Model string `json:"model,omitempty"`
}

// Location is where the step is.
func (s TaintStep) Location() Location {
	return Location{File: s.FileName, Line: s.Line, Column: s.Column, Function: s.CurrentFunction}
}

// Chain gives the steps from one to the crash.
func (e *Explanation) Chain(id int) (steps []TaintStep) {
	for ; id > 0; id = e.Taint[id-1].Parent {
		steps = append(steps, e.Taint[id-1])
	}
	return steps
}

// The verdicts of a review.
const (
	Real       = "real"
	Unsure     = "unsure"
	FalseAlarm = "false-alarm"
)

// Review is a model's opinion of a finding or a suspect.
type Review struct {
	Verdict    string  `json:"verdict"`
	Confidence float64 `json:"confidence"`
	Reasoning  string  `json:"reasoning"`
	// Quote is the code that decides it, which has been found at Location.
	Quote    string   `json:"quote,omitempty"`
	Location Location `json:"location,omitzero"`
	Model    string   `json:"model"`
}

// Belief is from 1, for what is surely real, to -1. It is 0 without a review.
func (r *Review) Belief() float64 {
	if r == nil {
		return 0
	}
	return map[string]float64{Real: r.Confidence, FalseAlarm: -r.Confidence}[r.Verdict]
}

func (f *Finding) moveExplanation(move func(*Location)) {
	f.Causes = edited(f.Causes, func(c *Cause) { move(&c.Location) })
	if f.Explanation == nil {
		return
	}
	e := *f.Explanation
	move(&e.Object.Location)
	e.Taint = edited(e.Taint, func(s *TaintStep) {
		place := s.Location()
		move(&place)
		s.FileName = place.File
	})
	if e.RootCause != nil {
		e.RootCause = new(*e.RootCause)
		move(&e.RootCause.Location)
	}
	f.Explanation = &e
}

func (r *Review) moved(move func(*Location)) *Review {
	if r != nil {
		r = new(*r)
		move(&r.Location)
	}
	return r
}
