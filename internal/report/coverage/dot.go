package coverage

import (
	"fmt"
	"strings"

	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/rewrite/probe"
)

// DotFile is a graph for Graphviz.
type DotFile struct{ Name, Text string }

// Dot draws a function's graphs. A filled node has a probe: green under either policy, yellow only under any.
func Dot(g cover.Graphs, listing cover.Listing) (files []DotFile) {
	d := drawing{Graphs: g, any: g.Choose(probe.Any), all: g.Choose(probe.All)}
	add := func(kind, title string, draw func()) {
		d.out.Reset()
		fmt.Fprintf(&d.out, "digraph %q {\n  label=\"%s: %s\"; labelloc=t;\n  node [shape=box, fontname=monospace];\n", kind, escape(g.Function.Name()), title)
		draw()
		files = append(files, DotFile{fmt.Sprintf("func_%x.%s.dot", g.Function.Address, kind), d.out.String() + "}\n"})
	}
	add("cfg", "control flow", func() { d.flow(listing) })
	add("rev.cfg", "control flow, reversed", d.reversed)
	add("pre.dom", "dominators", func() { d.tree(g.Pre, "entry") })
	add("post.dom", "post-dominators", func() { d.tree(g.Post, "exit") })
	add("sb.dom", "superblock dominators", d.superblocks)
	return files
}

// escape keeps a name from ending its string, and from being read as an entity.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(report.Printable(text))
}

type drawing struct {
	cover.Graphs
	any, all []bool
	out      strings.Builder
}

// name is a node's: its block's address or, for node 0, outside.
func (d *drawing) name(node int32, outside string) string {
	if node == 0 {
		return outside
	}
	return fmt.Sprintf(`"%#x"`, d.Blocks[node-1].Address())
}

// node declares a block.
func (d *drawing) node(block int32, label string) {
	fill := ""
	if d.all[block] {
		fill = ", style=filled, fillcolor=palegreen"
	} else if d.any[block] {
		fill = ", style=filled, fillcolor=khaki"
	}
	fmt.Fprintf(&d.out, "  %s [label=\"%s\"%s];\n", d.name(block+1, ""), label, fill)
}

func (d *drawing) plainNodes(outside string) {
	fmt.Fprintf(&d.out, "  %s [shape=oval];\n", outside)
	for i := range d.Blocks {
		d.node(int32(i), `\N`)
	}
}

func (d *drawing) edge(from, to, style string) {
	fmt.Fprintf(&d.out, "  %s -> %s%s;\n", from, to, style)
}

// flow leaves out the edge to the exit that each call has, which would hide the rest.
func (d *drawing) flow(listing cover.Listing) {
	d.out.WriteString("  entry [shape=oval];\n  exit [shape=oval];\n")
	for i, b := range d.Blocks {
		var label strings.Builder
		listing(b.Address(), uint32(b.Last().End()-b.Address()), func(address uint64, text string) {
			fmt.Fprintf(&label, `%x  %s\l`, address, escape(text))
		})
		d.node(int32(i), label.String())
		name := d.name(int32(i+1), "")
		if b.IsRoot && !b.IsPad {
			d.edge("entry", name, "")
		}
		for _, next := range b.Successors {
			style := ""
			if d.Blocks[next].IsPad && b.Last().Flow.IsCall() {
				style = " [style=dashed]"
			}
			d.edge(name, d.name(next+1, ""), style)
		}
		if b.Leaves && (!b.Last().Flow.IsCall() || !b.FallsThrough) {
			d.edge(name, "exit", "")
		}
	}
}

func (d *drawing) reversed() {
	d.plainNodes("exit")
	for from, targets := range d.Backward {
		for _, to := range targets {
			d.edge(d.name(int32(from), "exit"), d.name(to, ""), "")
		}
	}
}

func (d *drawing) tree(t *graph.DominatorTree, root string) {
	d.plainNodes(root)
	for node, parent := range t.Parent {
		if parent != graph.None {
			d.edge(d.name(parent, root), d.name(int32(node), root), "")
		}
	}
}

func (d *drawing) superblocks() {
	all := d.Superblocks()
	last := func(s probe.Superblock) int32 { return s.Blocks[len(s.Blocks)-1] }
	for _, s := range all {
		var label strings.Builder
		for _, block := range s.Blocks {
			fmt.Fprintf(&label, `%#x\n`, d.Blocks[block].Address())
		}
		if d.node(last(s), label.String()); s.Parent != graph.None {
			d.edge(d.name(last(all[s.Parent])+1, ""), d.name(last(s)+1, ""), "")
		}
	}
}
