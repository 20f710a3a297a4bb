package fuzz

import (
	"slices"
	"time"
)

// account is the time that a worker has given to one kind of work, and what that has found. Both fade.
type account struct{ seconds, finds float64 }

// stage is a kind of work.
type stage int

const (
	havocStage stage = iota
	customStage
	trimStage
	compareStage
	walkStage
	confirmStage
	leakStage
	stages
)

func (s stage) String() string {
	return [stages]string{"havoc", "custom", "trim", "compare", "deterministic", "slow", "leaks"}[s]
}

// budget shares out a worker's time.
type budget struct {
	accounts [stages]account
	total    float64
}

// memory is the seconds of work after which all accounts are halved.
const memory = 20

func (b *budget) charge(s stage, spent time.Duration) {
	b.accounts[s].seconds += spent.Seconds()
	if b.total += spent.Seconds(); b.total < memory {
		return
	}
	b.total /= 2
	for i, a := range b.accounts {
		b.accounts[i] = account{a.seconds / 2, a.finds / 2}
	}
}

// affords reports whether a stage has had less than a share of the time.
func (b *budget) affords(s stage, share float64) bool { return b.accounts[s].seconds <= share*b.total }

// earned is a share of time between two bounds: usual if the stage finds as much a second as havoc, and more if it finds more.
func (b *budget) earned(s stage, least, usual, most float64) float64 {
	rate := func(a account) float64 { return (a.finds + 1) / (a.seconds + 0.2) }
	return min(max(usual*rate(b.accounts[s])/rate(b.accounts[havocStage]), least), most)
}

// backlog holds inputs that wait for a costly second look.
type backlog struct{ urgent, other [][]byte }

func (b *backlog) add(input []byte, isUrgent bool) {
	const mostUrgent, mostOthers = 256, 16
	queue, most := &b.other, mostOthers
	if isUrgent {
		queue, most = &b.urgent, mostUrgent
	}
	if len(*queue) < most {
		*queue = append(*queue, slices.Clone(input))
	}
}

// take gives the next input that a stage's share allows. Those that are not urgent have a fifth of it.
func (b *backlog) take(of *budget, s stage, share float64) (input []byte, ok bool) {
	queue := &b.urgent
	if len(b.urgent) == 0 {
		queue, share = &b.other, share/5
	}
	if len(*queue) == 0 || !of.affords(s, share) {
		return nil, false
	}
	input, *queue = (*queue)[0], (*queue)[1:]
	return input, true
}
