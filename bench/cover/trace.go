package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/console"
)

const callgrind = "valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no --compress-strings=no --skip-plt=no"

// readTraces gives the address of each instruction of a program that callgrind saw run.
func readTraces(pattern, program string) (map[uint64]bool, error) {
	ran := map[uint64]bool{}
	paths, err := filepath.Glob(pattern)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		isOurs := false
		for line := range strings.Lines(string(text)) {
			if object, names := strings.CutPrefix(line, "ob="); names {
				isOurs = strings.TrimSpace(object) == program
			} else if first, _, _ := strings.Cut(line, " "); isOurs && strings.HasPrefix(first, "0x") {
				address, _ := strconv.ParseUint(first, 0, 64) // callgrind wrote it
				ran[address] = true
			}
		}
	}
	if len(ran) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("callgrind saw nothing of %s", program))
	}
	return ran, nil
}

// block is one of a JSON report.
type block struct {
	Address, Size uint64
	Covered       *bool
}

// score counts blocks against a trace.
type score struct {
	right int
	// wrong are covered, and did not run. missed ran, and are uncovered, unknown or in no function.
	wrong, missed []uint64
	unknown       int
}

func (s *score) add(other score) {
	*s = score{s.right + other.right, append(s.wrong, other.wrong...), append(s.missed, other.missed...), s.unknown + other.unknown}
}

// fScore is rounded down.
func (s score) fScore() string {
	return fmt.Sprintf("%.3f%%", float64(200_000*s.right/max(1, 2*s.right+len(s.wrong)+len(s.missed)))/1000)
}

func judge(blocks []block, ran map[uint64]bool) (s score) {
	listed := map[uint64]bool{}
	for _, b := range blocks {
		anyRan := false
		for address := b.Address; address < b.Address+b.Size; address++ {
			listed[address], anyRan = true, anyRan || ran[address]
		}
		switch covered := b.Covered != nil && *b.Covered; {
		case covered && ran[b.Address]:
			s.right++
		case covered:
			s.wrong = append(s.wrong, b.Address)
		case anyRan:
			s.missed = append(s.missed, b.Address)
		}
		if b.Covered == nil {
			s.unknown++
		}
	}
	// Code that no block has counts once for each instruction, since its blocks are not known.
	for address := range ran {
		if !listed[address] {
			s.missed = append(s.missed, address)
		}
	}
	slices.Sort(s.missed)
	return s
}

// compare runs a script on a program under callgrind, and on its patched copy. $PROG is the command.
func (l lab) compare(ctx context.Context, program, script string) (score, error) {
	dir, err := os.MkdirTemp(l.Dir, "run-")
	if err != nil {
		return score{}, err
	}
	defer os.RemoveAll(dir)
	l = l.with("OUT=" + dir)
	// Some programs print their own name.
	patched := filepath.Join(dir, "patched", filepath.Base(program))
	if _, err := l.Must(ctx, l.memward, "cover", "patch", "-i", program, "-o", patched); err != nil {
		return score{}, err
	}
	traced, err := l.with("PROG="+callgrind+" --callgrind-out-file="+dir+"/trace.%p "+program).Execute(ctx, "sh", "-c", script)
	if err != nil {
		return score{}, err
	}
	probed, err := l.with("PROG="+l.memward+" cover run --dir "+dir+"/dumps "+patched).Execute(ctx, "sh", "-c", script)
	if err != nil {
		return score{}, err
	}
	traced.Stderr, probed.Stderr = nil, nil
	if err := sameOutcome(traced, probed); err != nil {
		return score{}, err
	}
	ran, err := readTraces(dir+"/trace.*", program)
	if err != nil {
		return score{}, err
	}
	out, err := l.Must(ctx, l.memward, "cover", "report", "-i", program, "-d", dir+"/dumps", "--format", "json")
	var report struct{ Functions []struct{ Blocks []block } }
	if err = cmp.Or(err, json.Unmarshal(out.Stdout, &report)); err != nil {
		return score{}, fmt.Errorf("%w: %w", console.ErrFailed, err)
	}
	var blocks []block
	for _, f := range report.Functions {
		blocks = append(blocks, f.Blocks...)
	}
	return judge(blocks, ran), nil
}
