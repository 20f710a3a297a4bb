package web

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/memward/memward/internal/finding"
)

//go:embed openapi.json
var openAPI string

const (
	apiPrefix = "/api/v1/"
	// freshFor is how long the store is not asked again.
	freshFor      = time.Second
	longestReason = 2000
)

// requestError is an error that is the caller's.
type requestError struct {
	status  int
	message string
}

func (f *requestError) Error() string { return f.message }

type api struct {
	project Project
	store   Store

	mutex   sync.Mutex
	latest  *snapshot
	checked time.Time
}

// endpoint gives what to send as JSON.
type endpoint func(*snapshot, *http.Request) (any, error)

func (a *api) endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET overview":                    func(s *snapshot, _ *http.Request) (any, error) { return s.overview(), nil },
		"GET findings":                    listFindings,
		"GET findings/{id}":               showFinding,
		"PUT findings/{id}/acceptance":    a.accept,
		"DELETE findings/{id}/acceptance": a.reopen,
		"GET source":                      func(s *snapshot, r *http.Request) (any, error) { return orNotFound(s.source(r.FormValue("path"))) },
		"GET input":                       func(s *snapshot, r *http.Request) (any, error) { return orNotFound(s.input(r.FormValue("path"))) },
		"GET fuzzing":                     func(s *snapshot, _ *http.Request) (any, error) { all, _ := s.fuzzing(); return all, nil },
		"GET watches":                     func(s *snapshot, _ *http.Request) (any, error) { return s.watches(a.store.Watches(), time.Now()), nil },
		"GET openapi.json":                func(*snapshot, *http.Request) (any, error) { return json.RawMessage(openAPI), nil },
	}
}

func (a *api) addTo(mux *http.ServeMux) {
	for pattern, answer := range a.endpoints() {
		mux.HandleFunc(strings.Replace(pattern, " ", " "+apiPrefix, 1), func(w http.ResponseWriter, r *http.Request) {
			var value any
			s, err := a.current(r.Context())
			if err == nil {
				value, err = answer(s, r)
			}
			reply(w, value, err)
		})
	}
}

func reply(w http.ResponseWriter, value any, err error) {
	status := http.StatusOK
	if err != nil {
		status, value = http.StatusInternalServerError, map[string]string{"error": err.Error()}
	}
	if known, ok := errors.AsType[*requestError](err); ok {
		status = known.status
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client may have left
}

// current reads the findings again only if the store has changed.
func (a *api) current(ctx context.Context) (*snapshot, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if time.Since(a.checked) < freshFor {
		return a.latest, nil
	}
	// Other requests wait for this work, so it goes on if this one leaves.
	ctx = context.WithoutCancel(ctx)
	revision, err := a.store.Revision(ctx)
	if err != nil {
		return nil, err
	}
	if a.latest == nil || a.latest.revision != revision {
		var r finding.Report
		var reasons map[string]string
		if revision != "" {
			if r, reasons, err = a.store.Findings(ctx); err != nil {
				return nil, err
			}
		}
		a.latest = newSnapshot(a.project, revision, r, reasons)
	}
	a.checked = time.Now()
	return a.latest, nil
}

func orNotFound(value any, err error) (any, error) {
	if err != nil {
		return nil, &requestError{http.StatusNotFound, err.Error()}
	}
	return value, nil
}

func listFindings(s *snapshot, r *http.Request) (any, error) {
	all := s.list()
	for name, wanted := range r.URL.Query() {
		values, isKnown := map[string]func(summary) []string{
			"status":   func(f summary) []string { return []string{string(f.Status)} },
			"severity": func(f summary) []string { return []string{string(f.Severity)} },
			"kind":     func(f summary) []string { return []string{string(f.Kind)} },
			"tool":     func(f summary) []string { return f.Tools },
			"accepted": func(f summary) []string { return []string{fmt.Sprint(f.Accepted != nil)} },
		}[name]
		if !isKnown {
			return nil, &requestError{http.StatusBadRequest, fmt.Sprintf("there is no filter '%s'\n  Choose from status, severity, kind, tool and accepted", name)}
		}
		all.Findings = slices.DeleteFunc(all.Findings, func(f summary) bool {
			return !slices.ContainsFunc(values(f), func(value string) bool { return slices.Contains(wanted, value) })
		})
	}
	return all, nil
}

func showFinding(s *snapshot, r *http.Request) (any, error) {
	f := s.byID[r.PathValue("id")]
	if f == nil {
		return nil, &requestError{http.StatusNotFound, "the latest scan and runs have no finding with that id"}
	}
	return s.detail(f), nil
}

func (a *api) accept(s *snapshot, r *http.Request) (any, error) {
	reason, err := parseReason(r.Body)
	if err != nil {
		return nil, err
	}
	return a.change(s, r, func(id string) error { return a.store.Accept(r.Context(), id, reason) })
}

func (a *api) reopen(s *snapshot, r *http.Request) (any, error) {
	return a.change(s, r, a.store.Reopen)
}

// change edits the baseline, and gives the finding as it is then.
func (a *api) change(s *snapshot, r *http.Request, edit func(id string) error) (any, error) {
	if _, err := showFinding(s, r); err != nil {
		return nil, err
	}
	a.mutex.Lock()
	err := edit(r.PathValue("id"))
	a.checked = time.Time{}
	a.mutex.Unlock()
	if err == nil {
		s, err = a.current(r.Context())
	}
	if err != nil {
		return nil, err
	}
	return showFinding(s, r)
}

func parseReason(body io.Reader) (string, error) {
	var given acceptance
	err := json.NewDecoder(io.LimitReader(body, 16*longestReason)).Decode(&given)
	reason := strings.TrimSpace(given.Reason)
	if err != nil || reason == "" || utf8.RuneCountInString(reason) > longestReason {
		return "", &requestError{http.StatusBadRequest, fmt.Sprintf("a false alarm needs a reason of 1 to %d characters\n  Send: {\"reason\": \"…\"}", longestReason)}
	}
	return reason, nil
}
