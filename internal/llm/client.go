// Package llm talks to servers that have OpenAI's chat API, such as llama.cpp, Ollama, vLLM and DeepSeek.
//
// It has its own types for messages, because a reply has to go back as it came: DeepSeek's thinking mode refuses a
// conversation in which an empty reasoning_content has been left out.
package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Server is a model, and where it is. URL is such as http://127.0.0.1:8080/v1.
type Server struct{ URL, Model, Key string }

// Message is one turn of a conversation.
type Message struct {
	Role             string     `json:"role"`
	Content          string     `json:"content"`
	ReasoningContent *string    `json:"reasoning_content,omitempty"`
	ToolCalls        []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID       string     `json:"tool_call_id,omitempty"`
}

// ToolCall is a model's wish to use a Tool.
type ToolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// Budget is what is left to spend. A step is one reply. Those from the cache cost nothing.
type Budget struct {
	Steps, Tokens int
	Time          time.Duration
}

// ErrBudget says that one has run out.
var ErrBudget = errors.New("is spent")

// Cache keeps replies by their requests.
type Cache interface {
	Get(ctx context.Context, request string) ([]byte, bool)
	Put(ctx context.Context, request string, reply []byte)
}

// Client is for one goroutine.
type Client struct {
	Budget Budget
	// Cache may be nil.
	Cache Cache
	// Pause is the first wait after a failure. It doubles.
	Pause time.Duration

	// limitName is what the server calls the length of a reply.
	limitName string
}

// Complete gives the model's next message.
func (c *Client) Complete(ctx context.Context, s Server, messages []Message, tools []Tool) (reply Message, err error) {
	request := map[string]any{"model": s.Model, "messages": messages}
	if len(tools) > 0 {
		request["tools"] = declare(tools)
	}
	key, _ := json.Marshal([]any{s.URL, request}) // it is plain data
	if c.Cache != nil {
		if stored, exists := c.Cache.Get(ctx, string(key)); exists && json.Unmarshal(stored, &reply) == nil {
			return reply, nil
		}
	}
	// A token is about four bytes.
	room := c.Budget.Tokens - len(key)/4
	switch {
	case c.Budget.Steps <= 0:
		return reply, fmt.Errorf("the budget of --model-steps %w", ErrBudget)
	case room <= 0:
		return reply, fmt.Errorf("the budget of --model-tokens %w", ErrBudget)
	}
	started := time.Now()
	timed, cancel := context.WithTimeout(ctx, c.Budget.Time)
	defer cancel()
	body, err := c.post(timed, s, request, room)
	if c.Budget.Time -= time.Since(started); err != nil && ctx.Err() == nil && timed.Err() != nil {
		return reply, fmt.Errorf("the budget of --model-time %w", ErrBudget)
	} else if err != nil {
		return reply, cmp.Or(ctx.Err(), err)
	}
	var response struct {
		Choices []struct{ Message Message }
		Usage   struct {
			Total int `json:"total_tokens"`
		}
	}
	if json.Unmarshal(body, &response) != nil || len(response.Choices) == 0 {
		return reply, s.fault("has not answered as a chat API does: "+s.quote(body), "Give the address under which it has /chat/completions, which often ends in /v1")
	}
	c.Budget.Steps, c.Budget.Tokens = c.Budget.Steps-1, c.Budget.Tokens-cmp.Or(max(0, response.Usage.Total), (len(key)+len(body))/4)
	reply = response.Choices[0].Message
	if reply.Role = "assistant"; c.Cache != nil {
		stored, _ := json.Marshal(reply) // it is plain data
		c.Cache.Put(ctx, string(key), stored)
	}
	return reply, nil
}

// post tries again after what may pass: a broken connection, too many requests, or a fault of the server's.
func (c *Client) post(ctx context.Context, s Server, request map[string]any, room int) ([]byte, error) {
	const attempts, longestReply, newLimitName = 4, 8192, "max_completion_tokens"
	for attempt := 1; ; attempt++ {
		delete(request, "max_tokens")
		request[cmp.Or(c.limitName, "max_tokens")] = min(room, longestReply)
		status, header, body, err := s.send(ctx, request)
		switch {
		case err == nil && status == http.StatusOK:
			return body, nil
		case status == http.StatusBadRequest && c.limitName == "" && bytes.Contains(body, []byte(newLimitName)):
			// OpenAI's reasoning models take only this name, which other servers do not all know.
			c.limitName = newLimitName
			continue
		case status == http.StatusUnauthorized || status == http.StatusForbidden:
			return nil, s.fault(fmt.Sprintf("answers %d", status), "Put its key in MEMWARD_LLM_KEY or MEMWARD_REASONER_KEY")
		case err == nil && (attempt >= attempts || status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout):
			return nil, s.fault(fmt.Sprintf("answers %d: %s", status, s.quote(body)), "Check its address, which often ends in /v1, the model's name, and the size of its context")
		case attempt >= attempts:
			return nil, s.fault("cannot be reached: "+err.Error(), "Start it, or check its address")
		}
		asked, _ := strconv.Atoi(header.Get("Retry-After")) // then it asks for nothing
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(max(c.Pause<<(attempt-1), time.Duration(min(asked, 3600))*time.Second)):
		}
	}
}

func (s Server) send(ctx context.Context, request any) (status int, header http.Header, body []byte, err error) {
	const largest = 8 << 20
	content, _ := json.Marshal(request) // it is plain data
	address, err := url.JoinPath(s.URL, "chat/completions")
	if err != nil {
		return 0, nil, nil, errors.Unwrap(err)
	}
	post, _ := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(content)) // the address has been parsed
	if post.Header.Set("Content-Type", "application/json"); s.Key != "" {
		post.Header.Set("Authorization", "Bearer "+s.Key)
	}
	// Source code goes only where the user has said.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(post)
	if err != nil {
		return 0, nil, nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, largest))
	return response.StatusCode, response.Header, s.withoutKey(body), err
}

// withoutKey is for servers that repeat a key in their errors. A short one is a placeholder, which may be any word.
func (s Server) withoutKey(body []byte) []byte {
	if len(s.Key) < 8 {
		return body
	}
	return bytes.ReplaceAll(body, []byte(s.Key), []byte("…"))
}

func (s Server) quote(body []byte) string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(string(body)), " "))
}

// fault names only the host, since the rest of an address may be a secret.
func (s Server) fault(what, advice string) error {
	var host string
	if address, err := url.Parse(s.URL); err == nil {
		host = address.Host
	}
	return fmt.Errorf("the model's server at %s %s\n  %s", host, what, advice)
}
