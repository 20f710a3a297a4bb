package scan

import (
	"cmp"
	"slices"
	"sync"
)

// schedule hands out tasks whose callees are done, first those that most work waits for. It is safe for concurrent use.
// The order has no bearing on results: what a task may read is fixed by its level.
type schedule struct {
	mutex   sync.Mutex
	changed sync.Cond
	turns   map[*task]*turn
	// ready has the most urgent last.
	ready []*turn
	// unclaimed counts the tasks that nobody has taken.
	unclaimed int
}

type turn struct {
	*task
	users []*turn
	// missing counts the callees that are not done.
	missing int
	// urgency is the size of the longest chain of functions that starts here and goes up through users.
	urgency int
	claimed bool
}

// newSchedule takes tasks that each come after those that they need.
func newSchedule(tasks []*task, needs func(*task) []*task) *schedule {
	s := &schedule{turns: make(map[*task]*turn, len(tasks)), unclaimed: len(tasks)}
	s.changed.L = &s.mutex
	for _, t := range tasks {
		user := &turn{task: t}
		for _, callee := range needs(t) {
			s.turns[callee].users = append(s.turns[callee].users, user)
			user.missing++
		}
		s.turns[t] = user
	}
	for _, t := range slices.Backward(tasks) {
		own := s.turns[t]
		for _, user := range own.users {
			own.urgency = max(own.urgency, user.urgency)
		}
		if own.urgency += len(t.proc.Instrs); own.missing == 0 {
			s.ready = append(s.ready, own)
		}
	}
	slices.SortStableFunc(s.ready, byUrgency)
	return s
}

func byUrgency(a, b *turn) int { return cmp.Compare(a.urgency, b.urgency) }

// next waits for a task to be ready and claims it. It returns nil when none is left.
func (s *schedule) next() *task {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.unclaimed > 0 {
		if len(s.ready) == 0 {
			s.changed.Wait()
			continue
		}
		first := s.ready[len(s.ready)-1]
		if s.ready = s.ready[:len(s.ready)-1]; s.take(first) {
			return first.task
		}
	}
	return nil
}

// claim takes a task out of turn, unless somebody has it.
func (s *schedule) claim(t *task) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.take(s.turns[t])
}

func (s *schedule) take(t *turn) bool {
	if t.claimed {
		return false
	}
	t.claimed = true
	s.unclaimed--
	return true
}

// finish lets the users of a claimed task have their turn.
func (s *schedule) finish(t *task) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, user := range s.turns[t].users {
		if user.missing--; user.missing == 0 {
			at, _ := slices.BinarySearchFunc(s.ready, user, byUrgency)
			s.ready = slices.Insert(s.ready, at, user)
		}
	}
	s.changed.Broadcast()
}
