package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

// bug is a mistake to plant, and the proof that it can be reached.
type bug struct {
	edit
	kind finding.Kind
	// site is a function in the stack of ASan's report on the trigger.
	site    string
	trigger input
}

// bugName does not tell where the bug is, so a table can be read by those who work on the fuzzer.
func bugName(index int) string { return fmt.Sprint("bug", index+1) }

// edit replaces an occurrence of a fragment, counted from 1 at the definition of a function or macro.
type edit struct {
	file, function string
	occurrence     int
	from, to       string
}

func (e edit) applyTo(source string) (string, error) {
	definition := regexp.MustCompile(`(?m)^([\w#].*)?\b` + e.function + `\b[^;\n]*$`).FindStringIndex(source)
	if definition == nil {
		return "", fmt.Errorf("%s does not define %s: the bugs are written for Debian 12", e.file, e.function)
	}
	end := definition[1]
	for range e.occurrence {
		distance := strings.Index(source[end:], e.from)
		if distance < 0 {
			return "", fmt.Errorf("%s in %s lacks %q: the bugs are written for Debian 12", e.function, e.file, e.from)
		}
		end += distance + len(e.from)
	}
	return source[:end-len(e.from)] + e.to + source[end:], nil
}

// plant makes the files that the program's bugs touch those of the original, with only the chosen bugs.
// It leaves alone a file that is already so, which spares make the work.
func plant(original, tree string, p program, chosen []bug) error {
	for _, b := range p.bugs {
		content, err := os.ReadFile(filepath.Join(original, b.file))
		source := string(content)
		for _, c := range chosen {
			if err == nil && c.file == b.file {
				source, err = c.applyTo(source)
			}
		}
		path := filepath.Join(tree, b.file)
		if present, _ := os.ReadFile(path); err == nil && string(present) != source {
			err = os.WriteFile(path, []byte(source), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// input is a text for the program's encoder, and bits to overwrite in the result.
type input struct {
	text      string
	overwrite []bitField
}

// bitField counts bits from the first byte's highest.
type bitField struct{ start, width, value int }

func (in input) write(ctx context.Context, encoder, path string) error {
	content := []byte(in.text)
	if err := os.WriteFile(path, content, 0o644); err != nil || encoder == "" {
		return err
	}
	out, err := tool.Shell{}.Must(ctx, "sh", "-c", encoder+` <"$0"`, path)
	if err != nil {
		return err
	}
	for _, field := range in.overwrite {
		for i := range field.width {
			at, shift := (field.start+i)/8, 7-(field.start+i)%8
			out.Stdout[at] = out.Stdout[at]&^(1<<shift) | byte(field.value>>(field.width-1-i)&1)<<shift
		}
	}
	return os.WriteFile(path, out.Stdout, 0o644)
}
