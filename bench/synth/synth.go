// Package synth generates C programs of a chosen shape, with bugs at known places.
//
// A function allocates a buffer, names it by several aliases, and runs three
// nests of if-else statements in a row. The nests test the same input bytes, so
// many paths are infeasible, but every block can be reached. The first two call
// other functions, and the innermost arm of the last may hold a bug.
package synth

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// Shape is what to generate. None of its numbers may be negative.
type Shape struct {
	Seed      uint64
	Functions int
	Depth     int // of each nest
	Aliases   int // in each function
	Loops     int // in each function
	BugEvery  int // one function in so many has a bug
	Correct   bool
}

// Default has about 5,600 blocks.
func Default() Shape { return Shape{Seed: 1, Functions: 100, Depth: 6, Aliases: 2, BugEvery: 5} }

// Program is a generated file. The line of each bug ends in "// want: KIND".
type Program struct {
	Source string
	Bugs   []Bug
}

// Bug is a planted error. A leak's line is its allocation.
type Bug struct {
	Kind finding.Kind
	Line int
}

// pattern is a bug and its correction, in which A stands for an alias of p.
type pattern struct {
	kind      finding.Kind
	bad, good string
}

func patterns() []pattern {
	const renew = " p = malloc(32);"
	return []pattern{
		{finding.UseAfterFree, "free(A); sum += p[1];" + renew, "sum += p[1]; free(A);" + renew},
		{finding.DoubleFree, "free(A); free(p);" + renew, "free(A);" + renew},
		{finding.Leak, "A[1] = 0;" + renew, "A[1] = 0; free(A);" + renew},
		{finding.HeapOverflow, "A[8] = 1;", "A[7] = 1;"},
	}
}

type generator struct {
	Shape
	random *rand.Rand
	lines  []string
	indent int
	bugs   []Bug
}

// Generate gives the same program for the same shape. The correct variant differs only in the bugs' lines.
func Generate(shape Shape) Program {
	g := &generator{Shape: shape, random: rand.New(rand.NewPCG(shape.Seed, 0))}
	g.line("#include <stdio.h>")
	g.line("#include <stdlib.h>")
	g.line("static unsigned *same(unsigned *p) { return p; }")
	for i := g.Functions; i >= 1; i-- {
		g.function(i)
	}
	g.open("int main(void) {")
	// Each level of calls has input bytes of its own.
	g.line("unsigned char in[%d] = {0};", bits.Len(uint(g.Functions))*g.Depth+1)
	g.line("unsigned out[8] = {0};")
	g.line("fread(in, 1, sizeof in, stdin);")
	g.line(`printf("%%u\n", f1(in, out));`)
	g.close()
	return Program{strings.Join(g.lines, "\n") + "\n", g.bugs}
}

func (g *generator) line(format string, args ...any) {
	g.lines = append(g.lines, strings.Repeat("  ", g.indent)+fmt.Sprintf(format, args...))
}

func (g *generator) open(format string, args ...any) {
	g.line(format, args...)
	g.indent++
}

func (g *generator) close() {
	g.indent--
	g.line("}")
}

func alias(i int) string {
	if i == 0 {
		return "p"
	}
	return fmt.Sprint("a", i)
}

func (g *generator) anyAlias() string { return alias(g.random.IntN(g.Aliases + 1)) }

func (g *generator) function(index int) {
	g.open("unsigned f%d(const unsigned char *in, unsigned *out) {", index)
	g.line("unsigned sum = 0;")
	g.line("unsigned *p = calloc(8, sizeof *p);")
	allocation := len(g.lines)
	g.line("if (!p) abort();")
	for i := 1; i <= g.Aliases; i++ {
		g.line([]string{"unsigned *%s = same(%s);", "unsigned *%s = %s;"}[i%2], alias(i), alias(g.random.IntN(i)))
	}
	for i := range g.Loops {
		g.line("for (int i = 0; i < %s; i++) sum += %s[i]++;", []string{"8", "in[0] % 8"}[i%2], g.anyAlias())
	}
	// The calls form a tree, so that all functions are used, with extra edges, so that some have several callers.
	g.nest(0, func() { g.call(2 * index) })
	g.nest(0, func() {
		g.call(2*index + 1)
		g.call(2*index + g.random.IntN(g.Functions))
	})
	g.nest(0, func() {
		if g.BugEvery > 0 && index%g.BugEvery == 0 {
			g.plant(patterns()[index/g.BugEvery%len(patterns())], allocation)
		}
	})
	g.line("free(p);")
	g.line("return sum;")
	g.close()
}

func (g *generator) call(index int) {
	if index <= g.Functions {
		g.line("sum += f%d(in + %d, %s);", index, g.Depth, g.anyAlias())
	}
}

func (g *generator) nest(level int, innermost func()) {
	if level == g.Depth {
		innermost()
		return
	}
	deeper := g.random.IntN(2)
	for arm, head := range []string{fmt.Sprintf("if (in[%d] < %d) {", level, 1+g.random.IntN(255)), "else {"} {
		g.open("%s", head)
		work := []string{"%s[%d] = sum + 1;", "sum += %s[%d];", "out[%[2]d] = %[1]s[%[2]d];"}
		g.line(work[g.random.IntN(len(work))], g.anyAlias(), g.random.IntN(8))
		if arm == deeper {
			g.nest(level+1, innermost)
		}
		g.close()
	}
}

func (g *generator) plant(p pattern, allocation int) {
	if g.Correct {
		g.line("%s", strings.ReplaceAll(p.good, "A", g.anyAlias()))
		return
	}
	g.line("%s", strings.ReplaceAll(p.bad, "A", g.anyAlias()))
	bug := Bug{p.kind, len(g.lines)}
	if p.kind == finding.Leak {
		bug.Line = allocation
	}
	g.lines[bug.Line-1] += " // want: " + string(p.kind)
	g.bugs = append(g.bugs, bug)
}
