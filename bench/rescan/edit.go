package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

// statements are what each kind of edit adds at the top of a function.
var statements = map[string]string{
	"local":     "{ volatile int edited = 0; edited++; }",
	"behaviour": "{ extern int rand(void); if (rand() == 1) __builtin_abort(); }",
}

// function is a definition that can be edited.
type function struct {
	name, file string
	// body is the offset in the file after its opening brace.
	body int
}

var (
	debugFile     = regexp.MustCompile(`(?m)^(!\d+) = !DIFile\(filename: "([^"]*)"`)
	debugFunction = regexp.MustCompile(`distinct !DISubprogram\(name: "([^"]*)".* file: (!\d+),.* scopeLine: (\d+)`)
)

// functionsOf lists what a unit's own file defines. It asks the compiler, since editing code that is not compiled would cost nothing.
func functionsOf(ctx context.Context, u programs.Unit) (functions []function, err error) {
	out, err := tool.Shell{Dir: u.Directory}.Must(ctx,
		slices.Concat([]string{tool.Compiler}, u.Flags(), []string{"-w", "-O0", "-gline-tables-only", "-S", "-emit-llvm", "-o", "-", u.File})...)
	if err != nil {
		return nil, err
	}
	source, err := os.ReadFile(u.File)
	if err != nil {
		return nil, err
	}
	isOwn := map[string]bool{}
	for _, match := range debugFile.FindAllStringSubmatch(string(out.Stdout), -1) {
		isOwn[match[1]] = filepath.Base(match[2]) == filepath.Base(u.File)
	}
	lines := strings.SplitAfter(string(source), "\n")
	for _, match := range debugFunction.FindAllStringSubmatch(string(out.Stdout), -1) {
		line, _ := strconv.Atoi(match[3])
		if !isOwn[match[2]] || line < 1 || line > len(lines) {
			continue
		}
		if brace := strings.Index(lines[line-1], "{"); brace >= 0 {
			functions = append(functions, function{match[1], u.File, len(strings.Join(lines[:line-1], "")) + brace + 1})
		}
	}
	return functions, nil
}

// edited does some work while the function starts with a new line that holds the statement.
func (f function) edited(statement string, work func() error) error {
	original, err := os.ReadFile(f.file)
	if err != nil {
		return err
	}
	if err := os.WriteFile(f.file, slices.Concat(original[:f.body], []byte("\n"+statement), original[f.body:]), 0o644); err != nil {
		return err
	}
	return errors.Join(work(), os.WriteFile(f.file, original, 0o644))
}
