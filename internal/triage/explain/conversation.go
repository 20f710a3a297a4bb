package explain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/llm"
	"github.com/memward/memward/internal/triage/taint"
)

// Model says who does each step, and what they may see.
type Model struct {
	*llm.Client
	Start, Object, Taint, Cause llm.Server
	// SharesDump lets values from the dump, and from a report that came with it, be sent.
	SharesDump bool
	// Fresh passes over a saved analysis.
	Fresh bool
	// Progress hears the name of each step.
	Progress func(step string)
}

const stateVersion = 1

// state is what is saved.
type state struct {
	Version int `json:"version"`
	// Basis changes with anything that the model has been told.
	Basis  string `json:"basis"`
	Result `json:"result"`
	// Done counts the steps of the four that are finished.
	Done int `json:"done"`
	// Open are the taint steps still to follow, the next one last.
	Open []int `json:"open"`
	// Exchanges has, for a taint step, the messages in which the model went on from it.
	Exchanges map[int][]llm.Message `json:"exchanges"`
	// Replies are those since the last answer, and Sources changes with the files of the steps.
	Replies map[string]json.RawMessage `json:"replies"`
	Sources string                     `json:"sources"`
}

type conversation struct {
	Job
	state
	index *taint.Index
}

// converse goes on from the saved state, if that is of the same crash, source and models.
func (j Job) converse(ctx context.Context, index *taint.Index, analysed Result) (Result, error) {
	c := &conversation{j, state{Version: stateVersion, Result: analysed, Exchanges: map[int][]llm.Message{}, Replies: map[string]json.RawMessage{}}, index}
	m := j.Model
	c.Basis = finding.Digest(c.briefing(), fmt.Sprint(analysed.Object), m.Start.Model, m.Object.Model, m.Taint.Model, m.Cause.Model, m.Taint.URL, m.Cause.URL, fmt.Sprint(m.SharesDump))
	stored, err := j.Knowledge.Record(ctx, j.Name())
	if saved := (state{}); !m.Fresh && json.Unmarshal(stored, &saved) == nil && saved.Version == stateVersion && saved.Basis == c.Basis && saved.Causes != nil && saved.Sources == c.sourcesOf(saved) {
		c.state = saved
	}
	if m.Cache == nil {
		m.Cache = c
	}
	steps := []struct {
		name string
		run  func(context.Context) error
	}{{"start", c.start}, {"object", c.object}, {"taint", c.taint}, {"root cause", c.rootCause}}
	for err == nil && c.Done < len(steps) {
		step := steps[c.Done]
		m.Progress(step.name)
		if err = step.run(ctx); errors.Is(err, llm.ErrRefused) {
			c.Notes, err = append(c.Notes, fmt.Sprintf("at the step '%s', %v", step.name, err)), nil
		}
		if err == nil {
			c.Done++
			err = c.save(ctx)
		}
	}
	if err != nil {
		c.Notes = append(slices.Clip(c.Notes), fmt.Sprintf("the model has stopped at the step '%s'. Run the command again to go on", steps[min(c.Done, len(steps)-1)].name))
	}
	if errors.Is(err, llm.ErrBudget) {
		c.Notes, err = slices.Insert(c.Notes, len(c.Notes)-1, err.Error()), nil
	}
	return c.Result, err
}

// sourcesOf digests the files that a tree's steps are in.
func (c *conversation) sourcesOf(s state) string {
	texts := map[string]string{}
	for _, step := range s.Taint {
		if texts[step.FileName] == "" {
			texts[step.FileName] = finding.Digest(c.Tree.File(step.FileName).Numbered(1, math.MaxInt))
		}
	}
	return finding.Digest(fmt.Sprint(texts))
}

// save follows an answer, and so drops the replies that have led to it.
func (c *conversation) save(ctx context.Context) error {
	clear(c.Replies)
	return c.write(ctx)
}

func (c *conversation) write(ctx context.Context) error {
	c.Sources = c.sourcesOf(c.state)
	content, _ := json.Marshal(c.state) // it is plain data
	return c.Knowledge.SetRecord(context.WithoutCancel(ctx), c.Name(), content)
}

// Get and Put make the state a cache, for a client that has none.
func (c *conversation) Get(_ context.Context, request string) ([]byte, bool) {
	reply, exists := c.Replies[finding.Digest(request)]
	return reply, exists
}

func (c *conversation) Put(ctx context.Context, request string, reply []byte) {
	c.Replies[finding.Digest(request)] = reply
	_ = c.write(ctx) // the next save tells
}

// claim is a statement that the model names.
type claim struct {
	FileName        string `json:"file_name"`
	VariableName    string `json:"variable_name"`
	Line            int    `json:"line"`
	CurrentFunction string `json:"current_function"`
	Explain         string `json:"explain"`
	End             bool   `json:"end"`
	Fix             string `json:"fix"`

	place finding.Location
}

func (c *conversation) check(claimed *claim) (err error) {
	if claimed.place, err = c.Tree.Check(claimed.FileName, claimed.Line, claimed.CurrentFunction, claimed.VariableName); err == nil && claimed.Explain == "" {
		err = errors.New(`"explain" is missing`)
	}
	return err
}

func (c *conversation) add(parent int, claimed claim, by llm.Server) int {
	c.Taint = append(c.Taint, finding.TaintStep{
		ID: len(c.Taint) + 1, Parent: parent, FileName: claimed.place.File, VariableName: claimed.VariableName, Line: claimed.Line, Column: claimed.place.Column,
		CurrentFunction: claimed.place.Function, Explain: oneLine(claimed.Explain), End: claimed.End, Model: by.Model,
	})
	return len(c.Taint)
}

func (c *conversation) question(server llm.Server, text string, tools []llm.Tool) llm.Question {
	return llm.Question{Server: server, History: []llm.Message{{Role: "system", Content: systemPrompt}}, Text: c.briefing() + text, Tools: tools}
}

func (c *conversation) start(ctx context.Context) error {
	const mostHypotheses = 5
	type answer struct {
		Summary    string
		Hypotheses []string
	}
	past := llm.Data("Past crashes and background", cmp.Or(describePrecedents(slices.Concat(c.Start.Similar, c.Start.Background)), "none"))
	a, _, err := llm.Ask(ctx, c.Model.Client, c.question(c.Model.Start, past+startPrompt, nil), func(a *answer) error {
		return map[bool]error{true: errors.New(`"summary" and "hypotheses" are both needed`)}[a.Summary == "" || len(a.Hypotheses) == 0]
	})
	if err == nil {
		c.Start.Summary, c.Start.Hypotheses = oneLine(a.Summary), nil
		for _, hypothesis := range a.Hypotheses[:min(len(a.Hypotheses), mostHypotheses)] {
			c.Start.Hypotheses = append(c.Start.Hypotheses, oneLine(hypothesis))
		}
	}
	return err
}

// object gives the model's tree its root. That is the analysis's object, unless the model names another on the stack.
func (c *conversation) object(ctx context.Context) error {
	a, _, err := llm.Ask(ctx, c.Model.Client, c.question(c.Model.Object, objectPrompt, c.tools(ctx)), func(a *claim) error {
		if err := c.check(a); err != nil {
			return err
		}
		isThere := slices.ContainsFunc(c.Report.Stack, func(frame finding.Location) bool { return frame.File == a.place.File && frame.Line == a.Line })
		return map[bool]error{false: errors.New("that line is not on the crash's stack")}[isThere]
	})
	switch {
	case errors.Is(err, llm.ErrRefused):
		a = claim{VariableName: c.Object.Expression, Line: c.Object.Line, Explain: "the crash is here", place: c.Object.Location}
	case err != nil:
		return err
	case a.Line != c.Object.Line || !strings.Contains(c.Object.Expression, a.VariableName) && !strings.Contains(a.VariableName, c.Object.Expression):
		c.Object = finding.Object{Location: a.place, Expression: a.VariableName, Instruction: c.Object.Instruction}
	}
	a.End = false
	c.Open = []int{c.add(0, a, c.Model.Object)}
	return err
}

// taint follows the open steps, depth first. The model sees only the exchanges on the way to a step, and one line of each dead end.
func (c *conversation) taint(ctx context.Context) error {
	for len(c.Open) > 0 {
		id := c.Open[len(c.Open)-1]
		q := c.question(c.Model.Taint, taintPrompt, c.tools(ctx))
		for _, earlier := range slices.Backward(c.Chain(id)[1:]) {
			q.History, q.Text = slices.Concat(q.History, c.Exchanges[earlier.ID]), ""
		}
		q.Text += c.deadEnds() + llm.Data("Go on from this step", c.listSteps(c.Taint[id-1:id]))
		a, exchange, err := llm.Ask(ctx, c.Model.Client, q, func(a *fork) error { return c.checkFork(id, a) })
		if errors.Is(err, llm.ErrRefused) {
			a = fork{DeadEnd: err.Error()}
		} else if err != nil {
			return err
		}
		c.grow(id, a, exchange)
		if err := c.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// fork is the model's answer at a step.
type fork struct {
	Steps   []claim
	DeadEnd string `json:"dead_end"`
}

func (c *conversation) checkFork(id int, a *fork) error {
	const mostBranches, deepest = 4, 24
	if len(a.Steps) == 0 && a.DeadEnd == "" || len(a.Steps) > mostBranches {
		return fmt.Errorf(`give 1 to %d "steps", or a "dead_end"`, mostBranches)
	}
	for i := range a.Steps {
		s := &a.Steps[i]
		if err := c.check(s); err != nil {
			return err
		}
		if !s.End && slices.ContainsFunc(c.Taint, func(known finding.TaintStep) bool {
			return known.Model != "" && known.FileName == s.place.File && known.Line == s.Line && known.VariableName == s.VariableName
		}) {
			return fmt.Errorf("line %d has been visited", s.Line)
		}
		if !s.End && len(c.Chain(id)) >= deepest {
			return errors.New("this way is too long: end it")
		}
	}
	return nil
}

func (c *conversation) grow(id int, a fork, exchange []llm.Message) {
	c.Open = c.Open[:len(c.Open)-1]
	if len(a.Steps) == 0 {
		c.Taint[id-1].Abandoned = oneLine(a.DeadEnd)
		return
	}
	c.Exchanges[id] = exchange
	first := len(c.Open)
	for _, s := range a.Steps {
		if child := c.add(id, s, c.Model.Taint); !s.End {
			c.Open = slices.Insert(c.Open, first, child)
		}
	}
}

// rootCause puts the model's choice first. It has to be a step of the tree, so that it comes with its chain.
func (c *conversation) rootCause(ctx context.Context) error {
	var at int
	a, _, err := llm.Ask(ctx, c.Model.Client, c.question(c.Model.Cause, c.chains()+causePrompt, nil), func(a *claim) error {
		if err := c.check(a); err != nil {
			return err
		}
		at = -1
		for i, s := range c.Taint {
			if s.FileName == a.place.File && s.CurrentFunction != "" && c.Tree.File(s.FileName).FunctionAt(s.Line).Name == a.place.Function && (at < 0 || s.Line == a.Line) {
				at = i
			}
		}
		return map[bool]error{true: errors.New(`the cause has to be in a function of some chain, and come with a "fix"`)}[at < 0 || a.Fix == ""]
	})
	if err != nil {
		return err
	}
	id := at + 1
	if c.Taint[at].Line != a.Line {
		id = c.add(id, a, c.Model.Cause)
	}
	c.Taint[id-1].End = true
	others := slices.DeleteFunc(c.Causes, func(other finding.Cause) bool { return other.File == a.place.File && other.Line == a.Line })
	c.Causes = slices.Insert(others, 0, finding.Cause{Location: a.place, Reason: oneLine(a.Explain), Fix: oneLine(a.Fix), Step: id, Model: c.Model.Cause.Model})
	return nil
}
