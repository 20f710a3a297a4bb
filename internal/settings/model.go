package settings

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/memward/memward/internal/llm"
)

// The roles of models.
const (
	roleLLM      = "llm"
	roleReasoner = "reasoner"
)

// Model says which models there are, and what they may cost.
type Model struct {
	Budget        llm.Budget
	llm, reasoner llm.Server
	// roles is by step.
	roles map[string]string
}

func defaultModel(getenv func(string) string) Model {
	return Model{
		Budget: llm.Budget{Steps: 60, Tokens: 500_000, Time: 15 * time.Minute},
		llm:    llm.Server{Key: strings.TrimSpace(getenv("MEMWARD_LLM_KEY"))}, reasoner: llm.Server{Key: strings.TrimSpace(getenv("MEMWARD_REASONER_KEY"))},
		roles: map[string]string{"start": roleReasoner, "object": roleLLM, "taint": roleLLM, "cause": roleReasoner, "review": roleReasoner},
	}
}

// IsSet reports whether there is a model. It fails if one is half given.
func (m Model) IsSet() (bool, error) {
	if m.llm.URL+m.reasoner.URL+m.llm.Model+m.reasoner.Model == "" {
		return false, nil
	}
	if s := m.For("taint"); s.URL == "" || s.Model == "" {
		return false, errors.New("a model needs both a server and a name\n  Give them as in: --llm-url http://127.0.0.1:8080/v1 --llm-model NAME")
	}
	return true, nil
}

// For gives the model of a step. A role takes from the other what it lacks, and a key only together with its server.
func (m Model) For(step string) llm.Server {
	own, other := m.llm, m.reasoner
	if m.roles[step] == roleReasoner {
		own, other = other, own
	}
	if own.URL == "" || own.URL == other.URL {
		own.URL, own.Key = other.URL, cmp.Or(own.Key, other.Key)
	}
	own.Model = cmp.Or(own.Model, other.Model)
	return own
}

// ModelOptions lists the settings of Model.
func ModelOptions() []Option {
	all := []Option{
		{Name: "llm-url", Help: "ask the OpenAI-compatible server at `URL`, such as http://127.0.0.1:8080/v1 (default: no model)", userOnly: true,
			set: func(s *Settings, v value) error { return parseServer(&s.Model.llm, v) }},
		{Name: "llm-model", Help: "ask the model `NAME`", userOnly: true, set: func(s *Settings, v value) error { s.Model.llm.Model = v.text(); return nil }},
		{Name: "reasoner-url", Help: "ask for judgements at `URL` (default: --llm-url)", userOnly: true,
			set: func(s *Settings, v value) error { return parseServer(&s.Model.reasoner, v) }},
		{Name: "reasoner-model", Help: "ask the model `NAME` for judgements (default: --llm-model)", userOnly: true,
			set: func(s *Settings, v value) error { s.Model.reasoner.Model = v.text(); return nil }},
		{Name: "model-steps", Help: "ask for at most `N` replies (default 60)", userOnly: true,
			set: func(s *Settings, v value) (err error) { s.Model.Budget.Steps, err = parseCount(v, 1<<20); return err }},
		{Name: "model-tokens", Help: "spend at most `N` tokens (default 500000)", userOnly: true,
			set: func(s *Settings, v value) (err error) { s.Model.Budget.Tokens, err = parseCount(v, 1<<40); return err }},
		{Name: "model-time", Help: "wait for models at most `TIME` in all (default 15m)", userOnly: true,
			set: func(s *Settings, v value) (err error) {
				s.Model.Budget.Time, err = parseTime(v, "s", time.Millisecond)
				return err
			}},
	}
	for _, step := range []string{"start", "object", "taint", "cause", "review"} {
		all = append(all, Option{Name: step + "-role", Help: fmt.Sprintf("give the step '%s' to `ROLE`: llm or reasoner", step), set: func(s *Settings, v value) (err error) {
			s.Model.roles[step], err = parseChoice(v, "role", roleLLM, roleReasoner)
			return err
		}})
	}
	return all
}

// parseServer does not repeat the address, which may hold a secret.
func parseServer(into *llm.Server, v value) error {
	into.URL = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(v.text()), "/"), "/chat/completions")
	if !isWebAddress(into.URL) {
		return errors.New("this is not a web address\n  Give one such as http://127.0.0.1:8080/v1")
	}
	return nil
}
