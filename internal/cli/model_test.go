package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptedModel is the script command "model FILE". It answers with each line of the file in turn, and then with the last one. A line
// such as "call NAME ARGUMENTS" calls a tool. Request N is saved as requestN.json.
func scriptedModel(ts *testscript.TestScript, _ bool, args []string) {
	replies, count, prefix := strings.Split(strings.TrimSpace(ts.ReadFile(args[0])), "\n"), 0, ts.MkAbs("request")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		count++
		_ = os.WriteFile(fmt.Sprint(prefix, count, ".json"), body, 0o666)
		line := replies[min(count, len(replies))-1]
		message := map[string]any{"content": line}
		if words := strings.SplitN(line, " ", 3); words[0] == "call" {
			message = map[string]any{"tool_calls": []any{map[string]any{"id": "1", "type": "function", "function": map[string]string{"name": words[1], "arguments": words[2]}}}}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": message}}})
	}))
	ts.Defer(server.Close)
	ts.Setenv("MEMWARD_LLM_URL", server.URL+"/v1")
	ts.Setenv("MEMWARD_LLM_MODEL", "scripted")
}

// llama is the script command that starts llama.cpp's server, with the model that scripts/setup has installed.
func llama(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	address, folder := listener.Addr().String(), ts.Getenv("EXAMPLES")+"/../.tools/llama"
	ts.Check(listener.Close())
	_, port, _ := net.SplitHostPort(address)
	server := exec.Command(folder+"/bin/llama-server", "--model", folder+"/model.gguf", "--host", "127.0.0.1", "--port", port, "--jinja", "--ctx-size", "8192",
		"--parallel", "1", "--threads", "1", "--seed", "1", "--api-key", "a-key-for-this-test")
	ts.Check(server.Start())
	ts.Defer(func() { _, _ = server.Process.Kill(), server.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get("http://" + address + "/health"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			ts.Setenv("MEMWARD_LLM_URL", "http://"+address+"/v1")
			ts.Setenv("MEMWARD_LLM_MODEL", "SmolLM2-135M-Instruct")
			return
		}
	}
	ts.Fatalf("llama-server has not started")
}
