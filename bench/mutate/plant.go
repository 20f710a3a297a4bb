package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

type planter struct {
	seed        uint64
	each, tries int
	excluded    set
	out         io.Writer
}

func plant(ctx context.Context, args []string, scratch string, out io.Writer) error {
	p := planter{out: out}
	names := programs.Names(func(p programs.Program) bool { return p.Workload != nil })
	flags := flag.NewFlagSet("mutate plant [OPTIONS] FOLDER MUTANTS", flag.ContinueOnError)
	console.ChoiceFlag(flags, &names, "programs", "programs to mutate", names)
	flags.Uint64Var(&p.seed, "seed", 1, "seed of the choice of sites")
	flags.IntVar(&p.each, "each", 2, "mutants to keep for each program and operator")
	flags.IntVar(&p.tries, "tries", 6, "sites to try for each mutant wanted")
	flags.Func("exclude", "leave out the mutants in this `file`, such as those that were tuned on; may be repeated", func(path string) error {
		more, err := readSet(path)
		p.excluded.Mutants = append(p.excluded.Mutants, more.Mutants...)
		return err
	})
	if err := console.Parse(flags, args, 2); err != nil {
		return err
	}
	planted := set{Version: formatVersion, Seed: p.seed}
	for _, name := range names {
		tree, err := openCopy(ctx, flags.Arg(0), name, scratch)
		if err != nil {
			return err
		}
		mutants, err := p.plantIn(ctx, tree, filepath.Join(scratch, name+".objects"))
		if err != nil {
			return err
		}
		planted.Mutants = append(planted.Mutants, mutants...)
		if err := planted.write(flags.Arg(1)); err != nil {
			return err
		}
	}
	return nil
}

func (p planter) plantIn(ctx context.Context, tree *programs.Tree, objects string) (confirmed []mutant, err error) {
	sites, err := p.findSites(ctx, tree, filepath.Join(objects, "coverage"))
	if err != nil {
		return nil, err
	}
	l, err := newLab(ctx, tree, asan.Compile, filepath.Join(objects, "asan"))
	if err != nil {
		return nil, err
	}
	before, err := l.test(ctx)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(p.out, "%s: %d sanitizer reports before any mutation\n", tree.Name, len(before))
	for _, op := range operators() {
		candidates := sites[op.name]
		shuffle(candidates, p.seed)
		kept, tried := 0, 0
		for ; kept < p.each && tried < min(len(candidates), p.each*p.tries); tried++ {
			m := candidates[tried]
			after, err := l.try(ctx, m)
			if err != nil {
				return nil, err
			}
			if w, ok := firstNew(before, after, op.family, stack); ok {
				m.Kind, m.Where = w.Kind, w.Where()
				confirmed = append(confirmed, m)
				kept++
			}
		}
		fmt.Fprintf(p.out, "%s %s: %d sites, %d tried, %d confirmed\n", tree.Name, op.name, len(candidates), tried, kept)
	}
	return confirmed, nil
}

func stack(w tool.Warning) string { return fmt.Sprint(w.Places) }

// findSites gives, by operator, the mutants of the lines that the workload executes.
func (p planter) findSites(ctx context.Context, tree *programs.Tree, objects string) (map[string][]mutant, error) {
	l, err := newLab(ctx, tree, tool.Compiler+" -w -O0 --coverage", objects)
	if err != nil {
		return nil, err
	}
	if _, err := l.test(ctx); err != nil {
		return nil, err
	}
	sites := map[string][]mutant{}
	for _, u := range tree.Units {
		text, err := os.ReadFile(u.File)
		if err != nil {
			return nil, err
		}
		lines, err := l.executed(ctx, u)
		if err != nil {
			return nil, err
		}
		s := newSource(string(text))
		for _, line := range lines {
			for _, op := range operators() {
				m := mutant{Program: tree.Name, Operator: op.name, File: tree.Relative(u.File), Edits: op.apply(s, line)}
				if m.Edits != nil && !slices.ContainsFunc(p.excluded.Mutants, func(old mutant) bool { return old.String() == m.String() }) {
					sites[op.name] = append(sites[op.name], m)
				}
			}
		}
	}
	if len(sites) == 0 {
		return nil, fmt.Errorf("the workload of %s executes no line that can be mutated", tree.Name)
	}
	return sites, nil
}
