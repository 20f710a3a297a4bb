package fuzz

import (
	"slices"
	"sync"

	"github.com/memward/memward/internal/fuzz/diagnose"
)

// ledger groups faults into bugs. It is safe for concurrent use.
type ledger struct {
	mutex sync.Mutex
	bugs  []Bug
	// telling keeps calls to Found apart.
	telling sync.Mutex
}

func (l *ledger) find(fault diagnose.Fault) int {
	return slices.IndexFunc(l.bugs, func(b Bug) bool { return b.Is(fault) })
}

func (l *ledger) has(fault diagnose.Fault) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.find(fault) >= 0
}

// enter counts a fault, and gives its bug. A new one is given the path that name makes.
func (l *ledger) enter(fault diagnose.Fault, name func() string) (bug Bug, isNew bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	at := l.find(fault)
	if isNew = at < 0; isNew {
		at, l.bugs = len(l.bugs), append(l.bugs, Bug{Fault: fault, Path: name()})
	}
	l.bugs[at].Count++
	return l.bugs[at], isNew
}

// recall enters a bug that an earlier run saved, or if another input has shown it only counts it.
func (l *ledger) recall(bug Bug) (isNew bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	at := l.find(bug.Fault)
	if at >= 0 {
		l.bugs[at].Count, l.bugs[at].Repeats = l.bugs[at].Count+1, append(l.bugs[at].Repeats, bug.Path)
	} else {
		l.bugs = append(l.bugs, bug)
	}
	return at < 0
}

// update changes the bug of a fault, and gives it as it then is.
func (l *ledger) update(fault diagnose.Fault, change func(*Bug)) Bug {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	bug := &l.bugs[l.find(fault)]
	change(bug)
	return *bug
}

func (l *ledger) list() []Bug {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.bugs)
}
