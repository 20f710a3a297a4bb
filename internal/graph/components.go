package graph

import "slices"

// Components returns the strongly connected components of the whole graph, each
// after all those that it has an edge to, and the index of each node's component.
// A component lists its nodes in rising order.
func Components(successors [][]int32) (components [][]int32, componentOf []int32) {
	// Kosaraju: the node that finishes last in the reversed graph is in a
	// component with no edge to any that is not yet listed.
	order := Postorder(Reverse(successors), identity(len(successors)))
	componentOf = filled(len(successors), None)
	nodes := make([]int32, 0, len(successors))
	for _, root := range slices.Backward(order) {
		if componentOf[root] != None {
			continue
		}
		index, start := int32(len(components)), len(nodes)
		componentOf[root] = index
		nodes = append(nodes, root)
		for i := start; i < len(nodes); i++ {
			for _, next := range successors[nodes[i]] {
				if componentOf[next] == None {
					componentOf[next] = index
					nodes = append(nodes, next)
				}
			}
		}
		slices.Sort(nodes[start:])
		components = append(components, slices.Clip(nodes[start:]))
	}
	return components, componentOf
}
