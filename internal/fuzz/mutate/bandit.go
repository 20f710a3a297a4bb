package mutate

// bandit chooses among options in proportion to how often each has led to a find.
type bandit struct {
	priors, uses, finds []float64
	// table repeats each option by its weight.
	table [1024]uint8
}

func newBandit(priors []float64) *bandit {
	b := &bandit{priors: priors, uses: make([]float64, len(priors)), finds: make([]float64, len(priors))}
	b.update()
	return b
}

func (b *bandit) choose(r *Rand) int { return int(b.table[r.Bits()%uint64(len(b.table))]) }

// update leans on the priors until an option has had a few finds' worth of uses, and lets old results fade.
func (b *bandit) update() {
	const doubt, memory = 4, 600
	allUses, allFinds := 1.0, 1.0
	for i := range b.priors {
		allUses, allFinds = allUses+b.uses[i], allFinds+b.finds[i]
	}
	weights, total := make([]float64, len(b.priors)), 0.0
	for i, prior := range b.priors {
		merit := (b.finds[i] + doubt) / (b.uses[i]*allFinds/allUses + doubt)
		weights[i] = prior * max(merit*merit, 0.1)
		total += weights[i]
		if allFinds > memory {
			b.uses[i], b.finds[i] = b.uses[i]/2, b.finds[i]/2
		}
	}
	option, reached := 0, weights[0]
	for slot := range b.table {
		for option+1 < len(weights) && (float64(slot)+0.5)/float64(len(b.table))*total > reached {
			option++
			reached += weights[option]
		}
		b.table[slot] = uint8(option)
	}
}
