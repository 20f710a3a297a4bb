package model

import (
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// The links of libstdc++'s nodes, in words. A tree's header has the root for its parent,
// and the first and last nodes for its children.
const (
	listNext, listPrevious          = 0, 1
	treeParent, treeLeft, treeRight = 1, 2, 3
)

// tallestTree bounds a walk through a tree.
const tallestTree = 32

// nodeModels are the parts of the standard containers that are compiled into the library.
func nodeModels() []Model {
	return []Model{
		{"_ZNSt8__detail15_List_node_base7_M_hookEPS0_", "XX", hook},
		{"_ZNSt8__detail15_List_node_base9_M_unhookEv", "X", func(c *Call) {
			c.touch(0, false)
			c.chain(c.word(c.arg(0), listPrevious), c.word(c.arg(0), listNext))
		}},
		{"_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_", "XXX", splice},
		{"_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_", "-XXX", insertNode},
		{"_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_", "XX", eraseNode},
		{"_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base _ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base", "K", stepTree(treeRight)},
		{"_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base _ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base", "K", stepTree(treeLeft)},
		// A hash table that never grows gives the same answers, and its one bucket needs no hash.
		{"_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm", "", func(c *Call) { c.Result = c.Pool.Tuple(c.number(0), c.number(0)) }},
		{"_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm", "", returns(1)},
		{"_ZSt11_Hash_bytesPKvmm", "", func(c *Call) { c.read(0, c.arg(1), 1, false); yieldsUnknown(c) }},
	}
}

// word reads the pointer that is some words into an object.
func (c *Call) word(object *expr.Expr, index int64) *expr.Expr {
	size := c.pointerSize()
	return c.Path.Simplify(c.Load(c.Pool.Plus(object, index*size), heap.Scalar{Size: size, Pointer: true}))
}

func (c *Call) setWord(object *expr.Expr, index int64, value *expr.Expr) {
	c.Store(c.Pool.Plus(object, index*c.pointerSize()), value, c.pointerSize(), 0)
}

func (c *Call) chain(first, second *expr.Expr) {
	c.setWord(first, listNext, second)
	c.setWord(second, listPrevious, first)
}

// hook puts a node before a position.
func hook(c *Call) {
	c.touch(1, true)
	c.chain(c.word(c.arg(1), listPrevious), c.arg(0))
	c.chain(c.arg(0), c.arg(1))
}

// splice moves a range of nodes before a position.
func splice(c *Call) {
	position, first, end := c.arg(0), c.arg(1), c.arg(2)
	if position == end {
		return
	}
	before, outside, last := c.word(position, listPrevious), c.word(first, listPrevious), c.word(end, listPrevious)
	c.chain(outside, end)
	c.chain(before, first)
	c.chain(last, position)
}

// known reports whether each pointer is null or into a live object that the path made.
func (c *Call) known(pointers ...*expr.Expr) bool {
	for _, pointer := range pointers {
		if r, offset := c.Locate(pointer); !pointer.Is(0) && (!r.Owned() || r.Dead() || offset.Op != expr.Const) {
			return false
		}
	}
	return true
}

// loseTree gives up on a tree whose nodes are not all known.
func (c *Call) loseTree(header *expr.Expr, nodes ...*expr.Expr) {
	c.Machine.Coarse()
	for _, link := range []int64{treeParent, treeLeft, treeRight} {
		if r, _ := c.Locate(header); r.Owned() {
			nodes = append(nodes, c.word(header, link))
		}
		c.setWord(header, link, c.FreshPointer(expr.Havoc))
	}
	for _, node := range nodes {
		if r, _ := c.Locate(node); r.Kind == heap.Heap {
			c.Expose(node, heap.Escaped, nil)
		}
	}
}

// insertNode does not rebalance: the shape of a search tree changes no answer.
func insertNode(c *Call) {
	onLeft, node, parent, header := c.Path.Simplify(c.Pool.Truth(c.arg(0))), c.arg(1), c.arg(2), c.arg(3)
	if onLeft.Op != expr.Const || !c.known(parent, header) {
		c.Expose(node, heap.Escaped, nil)
		c.Scramble(node, (treeRight+1)*c.pointerSize(), expr.Havoc)
		c.loseTree(header)
		return
	}
	const black, colourSize = 1, 4
	c.Store(node, c.number(black), colourSize, 0)
	c.setWord(node, treeParent, parent)
	c.setWord(node, treeLeft, c.number(0))
	c.setWord(node, treeRight, c.number(0))
	side := treeRight - onLeft.K
	switch {
	case parent == header:
		c.setWord(header, treeParent, node)
		c.setWord(header, treeRight, node)
	case parent == c.word(header, side):
		c.setWord(header, side, node)
	}
	c.setWord(parent, side, node)
}

// outermost follows one side's links to their end, or returns nil.
func (c *Call) outermost(node *expr.Expr, side int64) *expr.Expr {
	for range tallestTree {
		if node.Is(0) || !c.known(node) {
			break
		}
		child := c.word(node, side)
		if child.Is(0) {
			return node
		}
		node = child
	}
	return nil
}

// eraseNode takes a node out, and hangs its left subtree below its successor.
func eraseNode(c *Call) {
	c.touch(0, false)
	node, header := c.arg(0), c.arg(1)
	c.Result = node
	if !c.known(node, header) {
		c.loseTree(header)
		return
	}
	parent, left, heir := c.word(node, treeParent), c.word(node, treeLeft), c.word(node, treeRight)
	successor := c.outermost(heir, treeLeft)
	if !c.known(parent, left, heir) || successor == nil && !heir.Is(0) || !c.known(c.word(parent, treeLeft)) {
		c.loseTree(header, parent, left, heir)
		return
	}
	if heir.Is(0) {
		heir = left
	} else if !left.Is(0) {
		c.setWord(successor, treeLeft, left)
		c.setWord(left, treeParent, successor)
	}
	if !heir.Is(0) {
		c.setWord(heir, treeParent, parent)
	}
	switch {
	case parent == header:
		c.setWord(header, treeParent, heir)
	case c.word(parent, treeLeft) == node:
		c.setWord(parent, treeLeft, heir)
	default:
		c.setWord(parent, treeRight, heir)
	}
	c.findEnds(header)
}

// findEnds points a header at the first and last nodes, or at itself if there are none.
func (c *Call) findEnds(header *expr.Expr) {
	root := c.word(header, treeParent)
	for _, side := range []int64{treeLeft, treeRight} {
		end := c.outermost(root, side)
		if root.Is(0) {
			end = header
		} else if end == nil {
			end = c.FreshPointer(expr.Havoc)
		}
		c.setWord(header, side, end)
	}
}

// stepTree moves an iterator to the neighbouring node on one side.
func stepTree(side int64) func(*Call) {
	return func(c *Call) {
		c.touch(0, false)
		if c.Result = c.neighbour(c.arg(0), side); c.Result == nil {
			c.Machine.Coarse()
			c.Expose(c.arg(0), heap.InnerEscaped, nil)
			c.Result = c.FreshPointer(expr.Havoc)
		}
	}
}

func (c *Call) neighbour(node *expr.Expr, side int64) *expr.Expr {
	// Only the header is red, as insertNode makes every node black.
	isHeader := func(node *expr.Expr) bool { return c.Load(node, heap.Scalar{Size: 4}).Is(0) }
	if !c.known(node) {
		return nil
	}
	if isHeader(node) {
		return c.word(node, treeRight)
	}
	if child := c.word(node, side); !child.Is(0) {
		return c.outermost(child, treeLeft+treeRight-side)
	}
	for range tallestTree {
		parent := c.word(node, treeParent)
		if parent.Is(0) || !c.known(parent) || !c.known(c.word(parent, side)) {
			break
		}
		if isHeader(parent) || c.word(parent, side) != node {
			return parent
		}
		node = parent
	}
	return nil
}
