// Package graph holds the graph algorithms that the engines share.
//
// A graph is a plain adjacency list: successors[n] are the nodes that n has an
// edge to. Edges may repeat, and a node may have an edge to itself. Where an
// algorithm needs an entry, it is node 0.
//
//   - [Postorder] and [ReversePostorder] order nodes by a depth-first search.
//   - [Dominators] says which nodes lie on every path to another.
//   - [Components] finds the cycles of a call graph, callees first.
//   - [Loops] nests a control-flow graph's loops and orders its blocks so that
//     only edges to loop headers go backwards.
//   - [PathCover] picks the fewest paths that visit the nodes of interest.
//
// Results depend only on the input. Nothing recurses, so depth costs no stack,
// and all but PathCover take almost linear time on any graph.
package graph
