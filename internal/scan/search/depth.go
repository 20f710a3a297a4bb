package search

// Depth follows the newest path to its end before it turns to another. Its states never meet, so none are merged.
type Depth[S any] struct{ stack []*Point[S] }

// Add implements Searcher.
func (d *Depth[S]) Add(at *Point[S], state S) {
	at.Waiting, d.stack = append(at.Waiting, state), append(d.stack, at)
}

// Next implements Searcher.
func (d *Depth[S]) Next() (*Point[S], []S) {
	if len(d.stack) == 0 {
		return nil, nil
	}
	at := d.stack[len(d.stack)-1]
	d.stack = d.stack[:len(d.stack)-1]
	return at, at.takeNewest()
}

func (p *Point[S]) takeNewest() []S {
	last := len(p.Waiting) - 1
	newest := []S{p.Waiting[last]}
	p.Waiting = p.Waiting[:last]
	return newest
}
