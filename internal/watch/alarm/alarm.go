// Package alarm tells others of a leak: the service itself, a command, and a webhook.
package alarm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch/process"
)

// Notice is what a command reads on standard input, and what a webhook is posted.
type Notice struct {
	Schema int `json:"schema"`
	// Text is the field that chat services show.
	Text    string          `json:"text"`
	Host    string          `json:"host"`
	Finding finding.Finding `json:"finding"`
}

// NewNotice is for a finding whose latest evidence is watch's.
func NewNotice(f finding.Finding, growth finding.Growth) Notice {
	host, _ := os.Hostname() // it is only a help
	place := f.Location.Function
	if f.Location.File != "" {
		place = fmt.Sprintf("%s:%d", f.Location.File, f.Location.Line)
	} else if place == "" {
		place = fmt.Sprintf("%s+%#x", f.Location.Module, f.Location.Offset)
	}
	text := fmt.Sprintf("memward: %s (process %d on %s), at %s: %s, at %s an hour", growth.Program, growth.Process, host, place, f.Message, finding.Size(growth.BytesPerHour))
	// Chat services take these for mentions and links.
	return Notice{finding.Schema, strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b").Replace(text), host, f}
}

func (n Notice) encode() []byte {
	content, _ := json.Marshal(n) // it is plain data
	return append(content, '\n')
}

// mark is in the environment of each command, which tells it from a service.
const mark = "MEMWARD_LEAK_PID="

// IsCommand reports whether a process is an alarm's command, or was started by one.
func IsCommand(id process.ID) bool {
	variables, _ := os.ReadFile(id.Path("environ")) // then it is not
	return slices.ContainsFunc(strings.Split(string(variables), "\x00"), func(v string) bool { return strings.HasPrefix(v, mark) })
}

// Run gives a shell command the notice. What it says of the leak is never part of the command. That is left running if it takes long.
func Run(ctx context.Context, command string, n Notice, growth finding.Growth) error {
	const patience = 30 * time.Second
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(n.encode()), os.Stderr, os.Stderr, time.Second
	cmd.Env = append(os.Environ(), fmt.Sprint(mark, growth.Process), "MEMWARD_LEAK_ID="+n.Finding.ID,
		"MEMWARD_LEAK_PROFILE="+growth.Profile, fmt.Sprint("MEMWARD_LEAK_BYTES_PER_HOUR=", growth.BytesPerHour))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return nil
}

// Post tries three times. Its errors leave out the address, which is often a secret.
func Post(ctx context.Context, address string, n Notice) (err error) {
	client := http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for _, wait := range []time.Duration{0, time.Second, 4 * time.Second} {
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(wait):
		}
		var status int
		if status, err = post(ctx, &client, address, n); err == nil || status != 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			break
		}
	}
	if failure, is := errors.AsType[*url.Error](err); is {
		return failure.Err
	}
	return err
}

func post(ctx context.Context, client *http.Client, address string, n Notice) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(n.encode()))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	if response.Body.Close(); response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("it answered %d", response.StatusCode)
	}
	return response.StatusCode, err
}
