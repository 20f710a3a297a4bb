package fuzz

import "time"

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
