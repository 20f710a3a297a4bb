package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// scripted answers with each reply in turn: a status, or a message.
func scripted(t *testing.T, replies ...any) (Server, *Client, *[]string) {
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests = append(requests, string(body))
		switch reply := replies[min(len(requests), len(replies))-1].(type) {
		case int:
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "use max_completion_tokens, "+r.Header.Get("Authorization"), reply)
		case time.Duration:
			<-r.Context().Done()
		default:
			fmt.Fprintf(w, `{"choices": [{"message": %s}], "usage": {"total_tokens": 400}}`, reply)
		}
	}))
	t.Cleanup(server.Close)
	return Server{server.URL + "/v1", "m", "sk-very-secret"}, &Client{Budget: Budget{10, 1000, time.Minute}, Pause: time.Millisecond}, &requests
}

type number struct{ N int }

func isTwo(a *number) error { return map[bool]error{false: errors.New("not two")}[a.N == 2] }

const two = `{"content": "<think>{\"n\": 1}</think> So {: {\"n\": 2}."}`

func TestEmptyReasoningGoesBackWithTheToolsResult(t *testing.T) {
	s, c, requests := scripted(t, `{"content": null, "reasoning_content": "", "tool_calls": [{"id": "a", "type": "function", "function": {"name": "double", "arguments": "{\"n\": \"21\"}"}}]}`, two)
	double := Tool{Name: "double", Parameters: []string{"n integer"}, Run: func(a Arguments) (string, error) { return fmt.Sprint(2 * a.Number("n")), nil }}
	if _, _, err := Ask(t.Context(), c, Question{Server: s, Tools: []Tool{double}}, isTwo); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"reasoning_content":""`, `"content":"42","tool_call_id":"a"`} {
		if !strings.Contains((*requests)[1], want) {
			t.Errorf("%s lacks %s", (*requests)[1], want)
		}
	}
}

func TestFailures(t *testing.T) {
	for name, test := range map[string]struct {
		replies  []any
		requests int
		want     string
	}{
		"passing":       {[]any{500, 429, two}, 3, "<nil>"},
		"lasting":       {[]any{503}, 4, "answers 503"},
		"limit renamed": {[]any{400, two}, 2, "<nil>"},
		"bad request":   {[]any{400}, 2, "answers 400"},
		"bad key":       {[]any{401}, 1, "MEMWARD_LLM_KEY"},
		"redirect":      {[]any{307}, 1, "answers 307"},
		"not the API":   {[]any{"<html>"}, 1, "has not answered as a chat API does"},
		"refused":       {[]any{`{"content": "{\"n\": \"x\"}"}`}, 3, "were refused"},
		"tokens":        {[]any{`{"tool_calls": [{}]}`}, 3, "--model-tokens is spent"},
	} {
		s, c, requests := scripted(t, test.replies...)
		_, _, err := Ask(t.Context(), c, Question{Server: s}, isTwo)
		if text := fmt.Sprint(err); !strings.Contains(text, test.want) || strings.Contains(text, s.Key) || len(*requests) != test.requests {
			t.Errorf("%s: %v after %d requests", name, err, len(*requests))
		}
	}
}

func TestTimeBudgetEndsAWait(t *testing.T) {
	s, c, _ := scripted(t, time.Hour)
	c.Budget.Time = 20 * time.Millisecond
	if _, err := c.Complete(t.Context(), s, nil, nil); !errors.Is(err, ErrBudget) {
		t.Error(err)
	}
}

type memory map[string][]byte

func (m memory) Get(_ context.Context, key string) ([]byte, bool) { return m[key], m[key] != nil }
func (m memory) Put(_ context.Context, key string, reply []byte)  { m[key] = reply }

func TestCachedRepliesCostNothing(t *testing.T) {
	s, c, requests := scripted(t, two)
	c.Cache, c.Budget.Steps = memory{}, 1
	for range 2 {
		if _, _, err := Ask(t.Context(), c, Question{Server: s}, isTwo); err != nil || len(*requests) != 1 {
			t.Fatal(err, len(*requests))
		}
	}
	if _, _, err := Ask(t.Context(), c, Question{Server: s, Text: "other"}, isTwo); !errors.Is(err, ErrBudget) {
		t.Error(err)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add("a {b} ```json\n{\"n\": 1}\n``` {")
	f.Fuzz(func(t *testing.T, text string) {
		if answer, err := objectIn[number](strings.NewReplacer("{", "", "</think>", "").Replace(text) + `{"n": 2}`); err != nil || answer.N != 2 {
			t.Error(answer, err)
		}
		_, _ = objectIn[number](text)
		fenced := strings.Split(Data("x", text), "\n")
		if strings.Contains(text, fenced[1]) {
			t.Errorf("%q can end its fence", text)
		}
	})
}
