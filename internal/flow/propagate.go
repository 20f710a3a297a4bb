package flow

// link adds an edge and passes along it what is already known, so the graph may grow while it is solved.
func (g *pointerGraph) link(from int32, edge pointerEdge) {
	g.edges.add(from, edge)
	g.pass(from, edge)
}

func (g *pointerGraph) pass(from int32, edge pointerEdge) {
	if n := &g.nodes[from]; edge.derived {
		g.raise(edge.to, nil, n.doubt&foreign)
	} else {
		g.raise(edge.to, n.functions, n.doubt)
	}
}

func (g *pointerGraph) raise(node int32, functions Set, d doubt) {
	n := &g.nodes[node]
	if d&^n.doubt != 0 || !n.functions.Covers(functions) {
		n.functions, n.doubt = union(n.functions, functions), n.doubt|d
		g.enqueue(node)
	}
}

func (g *pointerGraph) enqueue(node int32) {
	if !g.nodes[node].queued {
		g.nodes[node].queued = true
		g.queue = append(g.queue, node)
	}
}

// solve works in waves, so that functions that travel together are passed on together.
func (g *pointerGraph) solve() {
	var wave []int32
	for len(g.queue) > 0 {
		wave, g.queue = g.queue, wave[:0]
		for _, node := range wave {
			g.nodes[node].queued = false
			for edge := range g.edges.from(node) {
				g.pass(node, edge)
			}
			if functions := g.nodes[node].functions; functions != nil {
				for _, call := range g.calls[node] {
					g.connectNew(call, functions)
				}
			}
		}
	}
}

func (g *pointerGraph) connectNew(call *pendingCall, functions Set) {
	for index := range functions.All() {
		if target := g.functions[index]; !call.connected.Has(index) && canCall(&call.proc.Instrs[call.id], target) {
			g.connect(call.proc, call.id, target)
		}
	}
	call.connected = functions
}
