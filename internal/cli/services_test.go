package cli

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/features"
	"github.com/rogpeppe/go-internal/testscript"
)

// permitsBPF asks the kernel, and not memward, so that a fault of ours skips nothing.
func permitsBPF() bool {
	_, withTypes := os.Stat("/sys/kernel/btf/vmlinux")
	_, withUprobes := os.Stat("/sys/bus/event_source/devices/uprobe")
	return errors.Join(withTypes, withUprobes, features.HaveProgramType(ebpf.Kprobe)) == nil
}

// await is the script command "await FILE PATTERN". It sets $FOUND to the last group of the match.
func await(ts *testscript.TestScript, _ bool, args []string) {
	var content []byte
	pattern := regexp.MustCompile("(?m)" + args[1])
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) {
		content, _ = os.ReadFile(ts.MkAbs(args[0])) // it may not be there yet
		if match := pattern.FindSubmatch(content); match != nil {
			ts.Setenv("FOUND", string(match[len(match)-1]))
			return
		}
	}
	ts.Fatalf("no %s in:\n%s", args[1], content)
}

// webhook is the script command "webhook FILE". It serves at $WEBHOOK, fails once, and adds what is posted after that to the file.
func webhook(ts *testscript.TestScript, _ bool, args []string) {
	file, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	hasFailed := false
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(map[bool]io.Writer{false: io.Discard, true: file}[hasFailed], r.Body); err != nil || !hasFailed {
			hasFailed = true
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	ts.Defer(func() { server.Close(); file.Close() })
	ts.Setenv("WEBHOOK", server.URL)
}

// fetch is the script command "fetch URL PATTERN". It asks until the page matches, and prints that.
func fetch(ts *testscript.TestScript, _ bool, args []string) {
	var page []byte
	for began := time.Now(); !regexp.MustCompile("(?m)" + args[1]).Match(page); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			ts.Fatalf("no %s in:\n%s", args[1], page)
		}
		response, err := http.Get(args[0])
		ts.Check(err)
		page, err = io.ReadAll(response.Body)
		ts.Check(errors.Join(err, response.Body.Close()))
	}
	_, err := ts.Stdout().Write(page)
	ts.Check(err)
}
