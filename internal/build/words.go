package build

import (
	"fmt"
	"strings"

	"github.com/google/shlex"
)

const (
	maxResponseFileSize  = 16 << 20
	maxResponseFileDepth = 16
	maxResponseFiles     = 256 // for one command
)

// expandResponseFiles replaces each @FILE by the words in it. As in gcc, a word
// that names no file stays, since a path may itself begin with '@'.
func expandResponseFiles(dir string, args []string) ([]string, error) {
	var expanded []string
	filesRead := 0
	var expand func(args []string, depth int) error
	expand = func(args []string, depth int) error {
		for _, arg := range args {
			name, marked := strings.CutPrefix(arg, "@")
			if !marked || !isFile(absolute(dir, name)) {
				expanded = append(expanded, arg)
				continue
			}
			if filesRead++; depth == maxResponseFileDepth || filesRead > maxResponseFiles {
				return fmt.Errorf("response file %s: more than %d nested or %d in all", name, maxResponseFileDepth, maxResponseFiles)
			}
			text, err := readText(absolute(dir, name), maxResponseFileSize)
			if err != nil {
				return err
			}
			words, err := shlex.Split(string(text))
			if err != nil {
				return fmt.Errorf("response file %s: %w", name, err)
			}
			if err := expand(words, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	if err := expand(args, 0); err != nil {
		return nil, err
	}
	return expanded, nil
}

// splitShell gives the simple commands of a line that a build generator wrote,
// such as "cd sub && CC_OPTS=1 cc -c a.c > log". Nothing is expanded or run.
func splitShell(dir, line string) ([]command, error) {
	words, err := shlex.Split(line)
	if err != nil {
		return nil, err
	}
	var commands []command
	var args []string
	words = append(words, ";")
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "&&" || word == "||" || word == ";" || word == "|":
			if len(args) == 2 && args[0] == "cd" {
				dir = absolute(dir, args[1])
			} else if len(args) > 0 {
				commands = append(commands, command{dir: dir, args: args})
			}
			args = nil
		case (word == ">" || word == ">>" || word == "2>") && i+2 < len(words):
			i++
		case strings.HasPrefix(word, ">") || strings.HasPrefix(word, "2>"):
		case len(args) == 0 && (word == "env" || strings.Contains(word, "=") && !strings.HasPrefix(word, "/")):
		default:
			args = append(args, word)
		}
	}
	return commands, nil
}
