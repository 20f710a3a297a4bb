package main

import (
	"bytes"
	"context"
	"debug/elf"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/memward/memward/bench/console"
)

// survey patches each ELF file of a folder. It runs none of them, but has the loader check that each copy can be loaded.
func survey(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("cover survey [OPTIONS] FOLDER", flag.ContinueOnError)
	l, err := openLab(flags, args, 1, scratch)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(flags.Arg(0))
	if err != nil {
		return err
	}
	outcomes, functions, unknown, faults, began := map[string]int{}, 0, 0, 0, time.Now()
	for _, entry := range entries {
		path, _ := filepath.Abs(filepath.Join(flags.Arg(0), entry.Name())) // the current directory is known
		if !entry.Type().IsRegular() || !isELF(path) {
			continue
		}
		patched, err := l.Execute(ctx, l.memward, "cover", "patch", "-i", path, "-o", "patched")
		said := string(patched.Stderr)
		reason, isRefusal := strings.CutPrefix(strings.SplitN(said, "\n", 2)[0], "memward: "+path+" ")
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && patched.ExitCode == 2 && isRefusal:
			outcomes["refused: it "+reason]++
		case err == nil && patched.ExitCode == 0 && l.loads(ctx, path) == l.loads(ctx, l.path("patched")):
			outcomes["patched"]++
			functions, unknown = functions+number(said, `in (\d+) function`), unknown+number(said, `(\d+) functions? left alone`)
		default:
			faults++
			fmt.Fprintf(out, "fault on %s: %v %s\n", path, err, said)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		fmt.Fprintf(out, "%5d %s\n", outcomes[outcome], outcome)
	}
	fmt.Fprintf(out, "%5d faults\n%d of %d functions were left alone, in %v\n", faults, unknown, functions+unknown, time.Since(began).Round(time.Second))
	if faults > 0 {
		return console.ErrFailed
	}
	return nil
}

func isELF(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4)) // what cannot be read is not one
	return bytes.Equal(start, []byte(elf.ELFMAG))
}

// loads has the dynamic loader map a file and relocate it.
func (l lab) loads(ctx context.Context, path string) bool {
	_, err := l.with("LD_TRACE_LOADED_OBJECTS=1", "LD_WARN=1", "LD_BIND_NOW=1").Must(ctx, "/lib64/ld-linux-x86-64.so.2", path)
	return err == nil
}

func number(text, pattern string) (n int) {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		n, _ = strconv.Atoi(match[1]) // they are digits
	}
	return n
}
