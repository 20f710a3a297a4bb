package execute

const (
	// MostInputs is how many a batch may hold.
	MostInputs = 4096
	// fullBatch is the size at which a batch takes no more. With the longest input, it still fits the shared memory.
	fullBatch = 1 << 20
)

// Batch is inputs, end to end.
type Batch struct {
	data []byte
	ends []uint32
}

// BatchOf holds one input.
func BatchOf(input []byte) *Batch {
	return &Batch{input[:len(input):len(input)], []uint32{uint32(len(input))}}
}

// Add appends a copy of an input.
func (b *Batch) Add(input []byte) {
	b.data = append(b.data, input...)
	b.ends = append(b.ends, uint32(len(b.data)))
}

// Len counts the inputs.
func (b *Batch) Len() int { return len(b.ends) }

// Full reports whether nothing more may be added.
func (b *Batch) Full() bool { return len(b.ends) >= MostInputs || len(b.data) >= fullBatch }

// At is an input, which lasts until the batch is changed.
func (b *Batch) At(i int) []byte { return b.data[b.start(i):b.ends[i]:b.ends[i]] }

func (b *Batch) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return b.ends[i-1]
}

// Drop removes the first n inputs.
func (b *Batch) Drop(n int) {
	start := b.start(n)
	b.data, b.ends = append(b.data[:0], b.data[start:]...), append(b.ends[:0], b.ends[n:]...)
	for i := range b.ends {
		b.ends[i] -= start
	}
}

// history is what a persistent process has run. The process is replaced when it is full, so that it is always complete.
type history struct{ Batch }

func (h *history) record(batch *Batch, n int) {
	base := uint32(len(h.data))
	h.data = append(h.data, batch.data[:batch.start(n)]...)
	for _, end := range batch.ends[:n] {
		h.ends = append(h.ends, base+end)
	}
}

func (h *history) isFull() bool { return len(h.ends) > 100_000 || len(h.data) > 32<<20 }

func (h *history) forget() { h.Drop(h.Len()) }

// Earlier leaves out the latest input.
func (h *history) Earlier() (inputs [][]byte) {
	own := Batch{append([]byte(nil), h.data...), h.ends}
	for i := range h.Len() - 1 {
		inputs = append(inputs, own.At(i))
	}
	return inputs
}
