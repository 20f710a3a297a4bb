package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// inputs is how many values each of x and y can take.
const inputs = 4

// statement is a line of C. If it has a body, it opens a block, and the line end closes it.
type statement struct {
	text, end string
	body      []statement
}

// In an idiom, P and Q are different buffers, L and M different lists, C and D
// conditions, V and W numbers from 0 to 3, and "..." a nested block. The correct
// ones keep each buffer NULL or the only owner of four ints, and each list the owner of its nodes.
func correctIdioms() []string {
	return []string{
		"release(&$P);",
		"apply(release, &$P);",
		"move(&$P, &$Q);",
		"swap(&$P, &$Q);",
		"swap(&$P, &box->data);",
		"$P = renew($P);",
		"if (!$P) $P = make(4);",
		"if ($P) $P[$V] = 1;",
		"if ($P) fill($P, $V + 1);",
		"{ int *t = either($C, $P, $Q); if (t) t[$V]++; }",
		"{ int *t = make($V + 1); fill(t, $V); t[$V] = 1; free(t); }",
		"{ int *t; if (make_if($C, &t) == 0) move(&$P, &t); }",
		"{ int *t = NULL; if ($C) t = make(4); ... if ($C) { t[$V] = 1; free(t); } }",
		"{ int own[4], *t = $C ? own : make(4); ... t[$V] = 1; if (t != own) free(t); }",
		"{ int *t = make(4), gone = $C; if (gone) free(t); ... if (!gone) free(t); }",
		"{ struct box *t = box_share(box); ... box_drop(t); }",
		"box_drop(box); box = box_new();",
		"push(&$L, $V);",
		"push(&$L, $V); move(&$L->data, &$P);",
		"if ($L) pop(&$L);",
		"if (length($L) > 1) $L->next->value = $V;",
		"clear(&$L);",
		"destroy($L); $L = build($V); if ($V > 1) $L->next->value = 0;",
		"$L = reverse($L);",
		"append(&$L, &$M);",
		"erase(&$L, $V);",
		"{ struct node *t = find($L, $V); if (t) swap(&t->data, &$P); }",
		"for (struct node *t = $L; t; t = t->next) t->data = renew(t->data);",
		"if ($C) { ... }",
		"if ($C) { ... }",
		"if ($L) { ... }",
		"for (int i = 0; i < $V; i++) { ... }",
	}
}

// A risky idiom is a bug or not, depending on the input and on the statements around it.
func riskyIdioms() []string {
	return []string{
		"free($P);",
		"$P = make(4);",
		"$P = $Q;",
		"$P[$V] = 1;",
		"if ($P) fill($P, $V + $W);",
		"{ int *t = make($V + 1); t[$W] = 1; free(t); }",
		"{ int *t = $P; ... if (t) t[0] = 1; }",
		"{ int *t = NULL; if ($C) t = make(4); ... if ($D) free(t); }",
		"if ($C) box_share(box);",
		"{ struct box *t = box; ... t->count += 0; }",
		"pop(&$L);",
		"if ($L) $L = $L->next;",
		"$L = build($V);",
		"{ struct node *t = $L; ... if (t) t->value = 1; }",
		"find($L, $V)->value = 1;",
	}
}

type writer struct {
	*rand.Rand
	riskyOneIn int
}

// randomProgram gives the body of a function. Every other seed's is correct by construction.
func randomProgram(seed uint64, length int) []statement {
	w := writer{rand.New(rand.NewPCG(seed, 0)), 6 * int(seed%2)}
	return w.block(length, 0)
}

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) number() string {
	return w.pick("x", "y", "x", "y", "0", "2", "3", "(3 - x)", "((x + y) % 4)")
}

func (w writer) condition() string {
	return w.pick("x", "y", "x + y", "(x & 1)") + w.pick(" < ", " > ", " == ", " != ") + w.pick("1", "2", "y")
}

func (w writer) block(length, depth int) (block []statement) {
	for range length {
		idioms := correctIdioms()
		if w.riskyOneIn > 0 && w.IntN(w.riskyOneIn) == 0 {
			idioms = riskyIdioms()
		}
		buffers, lists := w.Perm(3), w.Perm(2)
		text := strings.NewReplacer(
			"$P", fmt.Sprint("p", buffers[0]), "$Q", fmt.Sprint("p", buffers[1]),
			"$L", fmt.Sprint("l", lists[0]), "$M", fmt.Sprint("l", lists[1]),
			"$C", w.condition(), "$D", w.condition(), "$V", w.number(), "$W", w.number(),
		).Replace(w.pick(idioms...))
		var s statement
		if s.text, s.end, _ = strings.Cut(text, " ... "); s.end != "" && depth < 2 {
			s.body = w.block(1+w.IntN(3), depth+1)
		}
		block = append(block, s)
	}
	return block
}

func format(block []statement, indent string) (text string) {
	for _, s := range block {
		text += indent + s.text + "\n" + format(s.body, indent+"  ")
		if s.end != "" {
			text += indent + s.end + "\n"
		}
	}
	return text
}

func sourceOf(body []statement) string {
	return fmt.Sprintf(`#include "library.h"
void run(int x, int y) {
  if (x < 0 || x >= %d || y < 0 || y >= %[1]d) return;
  int *p0 = make(4);
  int *p1 = make(4);
  int *p2 = NULL;
  struct box *box = box_new();
  struct node *l0 = NULL, *l1 = NULL;
%s  free(p0);
  free(p1);
  free(p2);
  box_drop(box);
  clear(&l0);
  destroy(l1);
}
`, inputs, format(body, "  "))
}

// reduce removes statements, and the blocks around statements, for as long as the program keeps a property.
func reduce(block []statement, holds func([]statement) bool) []statement {
	for i := len(block) - 1; i >= 0; i-- {
		s := block[i]
		with := func(middle ...statement) []statement { return slices.Concat(block[:i], middle, block[i+1:]) }
		switch {
		case holds(with()):
			block = with()
		case len(s.body) > 0 && holds(with(s.body...)):
			return reduce(with(s.body...), holds)
		default:
			s.body = reduce(s.body, func(body []statement) bool { return holds(with(statement{s.text, s.end, body})) })
			block = with(s)
		}
	}
	return block
}
