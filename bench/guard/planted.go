package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/crash"
)

// bug moves a spot's access by skew elements, once it has run so many times.
type bug struct {
	spot
	after, skew int
}

func (b bug) String() string {
	return fmt.Sprintf("%s:%d\tby %d\tafter %d runs", b.file, b.line, b.skew, b.after)
}

type planting struct {
	choice
	budget string
	each   int
	seed   uint64
	// caught counts by level, for the bugs that are there from the start and for the late ones.
	caught map[string]*[2]int
}

func planted(ctx context.Context, args []string, scratch string, out io.Writer) error {
	levels := []string{stockLevel, "sound", "guided"}
	p := planting{caught: map[string]*[2]int{levels[0]: {}, levels[1]: {}, levels[2]: {}}}
	flags := flag.NewFlagSet("guard planted [OPTIONS] FOLDER", flag.ContinueOnError)
	p.addFlags(flags, func(s subject) bool { return s.measure != "" })
	flags.StringVar(&p.budget, "budget", "", "give the guided build a `budget`, such as 10%")
	flags.IntVar(&p.each, "each", 12, "bugs to aim at in each program: so many early ones, and so many late")
	flags.Uint64Var(&p.seed, "seed", 1, "the seed that picks them")
	if err := console.Parse(flags, args, 1); err != nil {
		return err
	}
	if err := asan.CanConfine(ctx); err != nil {
		return err
	}
	for _, name := range p.names {
		s, err := p.open(ctx, flags.Arg(0), name, scratch)
		if err == nil {
			err = p.try(ctx, s, out)
		}
		if err != nil {
			return err
		}
	}
	rows, all := "level\tearly\tlate\tall\tshare\t\n", p.caught[stockLevel]
	for _, level := range levels {
		n := p.caught[level]
		rows += fmt.Sprintf("%s\t%d\t%d\t%d\t%s\t\n", level, n[0], n[1], n[0]+n[1], console.Percent(n[0]+n[1], all[0]+all[1]))
	}
	_, err := io.WriteString(out, console.Table(rows))
	return err
}

func (p *planting) try(ctx context.Context, s *site, out io.Writer) (err error) {
	g, random := &garden{site: s, original: s.tree}, rand.New(rand.NewPCG(p.seed, 0))
	if s.tree, err = s.tree.Copy(filepath.Join(s.dir, "tree")); err != nil {
		return err
	}
	if err := g.addRuntime(ctx); err != nil {
		return err
	}
	if err := g.sow(ctx, random); err != nil {
		return err
	}
	bugs, err := g.survey(ctx)
	if err != nil {
		return err
	}
	// Some will not be reported at their own line. More would slow the program, and change what the scan makes of it.
	const spares = 2
	random.Shuffle(len(bugs), func(i, j int) { bugs[i], bugs[j] = bugs[j], bugs[i] })
	bugs = firstOfEachSort(bugs, spares*p.each)
	if err := g.keep(func(s spot) bool { return slices.ContainsFunc(bugs, func(b bug) bool { return b.spot == s }) }); err != nil {
		return err
	}
	builds, err := g.buildAll(ctx, p.memward, p.budget)
	if err != nil {
		return err
	}
	return p.wakeAll(ctx, g, bugs, builds, out)
}

// firstOfEachSort takes up to n late bugs, and then n early ones at other spots.
func firstOfEachSort(bugs []bug, n int) (taken []bug) {
	for _, late := range []bool{true, false} {
		limit := len(taken) + n
		for _, b := range bugs {
			if len(taken) < limit && b.after > 0 == late && !slices.ContainsFunc(taken, func(other bug) bool { return other.spot == b.spot }) {
				taken = append(taken, b)
			}
		}
	}
	return taken
}

func (p *planting) wakeAll(ctx context.Context, g *garden, bugs []bug, builds []variant, out io.Writer) error {
	var kept [2]int
	for _, b := range bugs {
		late, row := min(b.after, 1), g.name+"\t"+b.String()
		for _, v := range builds {
			if kept[late] == p.each && v.name == stockLevel {
				break
			}
			outcome, err := g.wake(ctx, v, b)
			if err != nil {
				return err
			}
			if v.name == stockLevel && outcome != caught {
				break
			}
			if row += "\t" + v.name + ": " + outcome; outcome == caught {
				p.caught[v.name][late]++
			}
			if v.name == builds[len(builds)-1].name {
				kept[late]++
				fmt.Fprintln(out, row)
			}
		}
	}
	return nil
}

// addRuntime has every build link planted.c.
func (g *garden) addRuntime(ctx context.Context) error {
	object := filepath.Join(g.dir, "planted.o")
	g.link += " " + object
	return (&compiler{clang: tool.Compiler}).compileUnchecked(ctx, object, plantedRuntime)
}

// survey runs the measured work, and gives for each spot the least skew that takes it out of bounds.
func (g *garden) survey(ctx context.Context) ([]bug, error) {
	v, results := g.stock("survey", "-fsanitize=address"), filepath.Join(g.dir, "survey.txt")
	if _, err := v.make(ctx); err != nil {
		return nil, err
	}
	if _, err := v.script(ctx, g.measure, "SURVEY="+results); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(results)
	if err != nil {
		return nil, err
	}
	// Several processes may have run a spot.
	bugs := map[[2]int]bug{}
	for line := range strings.Lines(string(text)) {
		var number, after, skew int
		if _, err := fmt.Sscan(line, &number, &after, &skew); err != nil {
			return nil, fmt.Errorf("%s: %w", results, err)
		}
		if old, seen := bugs[[2]int{number, after}]; !seen || skew*skew < old.skew*old.skew {
			bugs[[2]int{number, after}] = bug{g.spots[number], after, skew}
		}
	}
	return slices.SortedFunc(maps.Values(bugs), func(a, b bug) int { return cmp.Compare(a.String(), b.String()) }), nil
}

// buildAll gives stock ASan's build and then ours. With every bug asleep, none may report anything.
func (g *garden) buildAll(ctx context.Context, memward tool.Tool, budget string) ([]variant, error) {
	if err := g.scan(ctx, memward); err != nil {
		return nil, err
	}
	guided, err := g.profiled(ctx, budget)
	if err != nil {
		return nil, err
	}
	builds := []variant{g.stock(stockLevel, "-fsanitize=address"), g.guarded("sound", "--guard=sound"), g.guarded("guided", guided...)}
	for _, v := range builds {
		if _, err := v.make(ctx); err != nil {
			return nil, err
		}
		if _, err := v.script(ctx, g.measure); err != nil {
			return nil, fmt.Errorf("a false alarm: %w", err)
		}
	}
	return builds, nil
}

const caught = "caught"

// wake runs the measured work with one bug. It is caught if a check reports it at its own line.
func (g *garden) wake(ctx context.Context, v variant, b bug) (outcome string, err error) {
	const patience = 10 * time.Second
	shell := v.shell(fmt.Sprintf("PLANTED=%d %d %d", slices.Index(g.spots, b.spot), b.after, b.skew))
	log, err := asan.Confined(ctx, shell, g.measure, "detect_leaks=0", v.objects(), patience)
	reports, _ := crash.Read(strings.NewReader(log)) // a string is always readable
	outcome = "missed"
	for _, r := range reports {
		if outcome = "reported elsewhere"; r.Size > 0 && len(r.Stack) > 0 && r.Stack[0].Line == b.line && filepath.Base(r.Stack[0].File) == filepath.Base(b.file) {
			return caught, err
		}
	}
	return outcome, err
}
