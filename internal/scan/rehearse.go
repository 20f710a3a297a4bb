package scan

import (
	"cmp"
	"slices"
)

// node is a task in the graph that rehearse divides.
type node struct {
	*task
	callers []*node
	// height is the cost of its longest chain of callers, its own included.
	height int
	// waiting counts its callees whose batches have not ended, and local those of them that batch, the latest to take one, has.
	waiting, local, batch int
	isTaken               bool
}

// costOf is in instructions of a short function. Those of a long one take longer, as they lie on more paths.
func costOf(t *task) int {
	size := len(t.proc.Instrs)
	return size + size*min(size, 4000)/1000
}

// lane is a worker of the rehearsal, with its batch.
type lane struct {
	members []*node
	ends    int
}

// rehearse divides tasks, of which callees come first, into batches of about a cost, as some workers would take them.
// A batch follows the longest chain of callers as far up as it can, so that few summaries have to travel. What few
// functions wait for is left to fill the gaps.
func rehearse(tasks []*task, calleesOf func(*task) []*task, cost, workers int) (batches [][]*task) {
	var busy []lane
	for ready, now := leavesOf(tasks, calleesOf), 0; len(ready)+len(busy) > 0; {
		slices.SortStableFunc(ready, byHeight)
		for len(busy) < workers && len(ready) > 0 {
			next := lane{ends: now}
			next.members, ready = grow(len(batches)+1, ready, cost)
			var members []*task
			for _, n := range next.members {
				members, next.ends = append(members, n.task), next.ends+costOf(n.task)
			}
			busy, batches = append(busy, next), append(batches, members)
		}
		slices.SortStableFunc(busy, func(a, b lane) int { return cmp.Compare(a.ends, b.ends) })
		for _, n := range busy[0].members {
			for _, caller := range n.callers {
				if caller.waiting--; caller.waiting == 0 && !caller.isTaken {
					ready = append(ready, caller)
				}
			}
		}
		now, busy = busy[0].ends, busy[1:]
	}
	return batches
}

func byHeight(a, b *node) int { return cmp.Compare(a.height, b.height) }

func leavesOf(tasks []*task, calleesOf func(*task) []*task) (leaves []*node) {
	nodes := make(map[*task]*node, len(tasks))
	for _, t := range tasks {
		n := &node{task: t}
		nodes[t] = n
		for _, callee := range calleesOf(t) {
			nodes[callee].callers, n.waiting = append(nodes[callee].callers, n), n.waiting+1
		}
		if n.waiting == 0 {
			leaves = append(leaves, n)
		}
	}
	for _, t := range slices.Backward(tasks) {
		n := nodes[t]
		for _, caller := range n.callers {
			n.height = max(n.height, caller.height)
		}
		n.height += costOf(t)
	}
	return leaves
}

// grow fills a batch with the highest of the ready nodes, and of those that wait only for its own.
func grow(batch int, ready []*node, room int) (members, rest []*node) {
	var own []*node
	for room > 0 && len(ready)+len(own) > 0 {
		from := &own
		if len(own) == 0 || len(ready) > 0 && ready[len(ready)-1].height > own[len(own)-1].height {
			from = &ready
		}
		n := (*from)[len(*from)-1]
		*from, members, room = (*from)[:len(*from)-1], append(members, n), room-costOf(n.task)
		n.isTaken = true
		for _, caller := range n.callers {
			if caller.batch != batch {
				caller.batch, caller.local = batch, 0
			}
			if caller.local++; caller.local == caller.waiting {
				at, _ := slices.BinarySearchFunc(own, caller, byHeight)
				own = slices.Insert(own, at, caller)
			}
		}
	}
	return members, ready
}
