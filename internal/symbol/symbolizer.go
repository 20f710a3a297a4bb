// Package symbol turns addresses in programs into functions and source lines.
package symbol

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/memward/memward/internal/finding"
)

// Unnamed is what a function without a symbol is called.
func Unnamed(address uint64) string { return fmt.Sprintf("func_%x", address) }

// Symbolizer asks llvm-symbolizer, which it starts when it is first needed. It is safe for concurrent use.
type Symbolizer struct {
	// Program is llvm-symbolizer's path. If it is empty, no address is known.
	Program string

	mutex     sync.Mutex
	process   *exec.Cmd
	questions io.WriteCloser
	answers   *json.Decoder
	known     map[string][]finding.Location
}

// Frames gives the calls at an address of a module: those inlined there, innermost first, then the function that holds them.
func (s *Symbolizer) Frames(module string, offset uint64) []finding.Location {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if strings.ContainsAny(module, "\"\n") || s.known == nil && !s.start() {
		return nil
	}
	question := fmt.Sprintf("CODE \"%s\" %#x\n", module, offset)
	frames, asked := s.known[question]
	if !asked {
		frames = s.ask(question)
		s.known[question] = frames
	}
	return frames
}

func (s *Symbolizer) start() bool {
	process := exec.Command(s.Program, "--output-style=JSON", "--inlines", "--demangle")
	process.Env = append(os.Environ(), "DEBUGINFOD_URLS=")
	// Its own group keeps Ctrl-C from it. It ends with its input.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	questions, _ := process.StdinPipe() // without pipes it does not start
	answers, _ := process.StdoutPipe()
	if process.Start() != nil {
		return false
	}
	s.process, s.questions, s.answers, s.known = process, questions, json.NewDecoder(bufio.NewReader(answers)), map[string][]finding.Location{}
	return true
}

func (s *Symbolizer) ask(question string) (frames []finding.Location) {
	var answer struct {
		Symbol []struct {
			FunctionName, FileName string
			Line, Column           int
		}
	}
	if _, err := io.WriteString(s.questions, question); err != nil || s.answers.Decode(&answer) != nil {
		return nil
	}
	for _, symbol := range answer.Symbol {
		if symbol.FunctionName != "" {
			frames = append(frames, finding.Location{File: symbol.FileName, Line: symbol.Line, Column: symbol.Column, Function: symbol.FunctionName})
		}
	}
	return frames
}

// Close ends the process.
func (s *Symbolizer) Close() {
	if s.process != nil {
		s.questions.Close()
		_ = s.process.Wait() // its answers have been read
	}
}
