package memo

import (
	"crypto/sha256"
	"encoding/binary"
)

// digest stands for some content.
type digest [16]byte

// text collects content for a digest.
type text []byte

func (t *text) ints(values ...int64) {
	for _, value := range values {
		*t = binary.AppendVarint(*t, value)
	}
}

func (t *text) list(values []int64) {
	t.ints(int64(len(values)))
	t.ints(values...)
}

func (t *text) words(values ...uint64) {
	for _, value := range values {
		*t = binary.LittleEndian.AppendUint64(*t, value)
	}
}

func (t *text) flags(values ...bool) {
	bits := int64(0)
	for i, value := range values {
		if value {
			bits |= 1 << i
		}
	}
	t.ints(bits)
}

func (t *text) strings(values ...string) {
	for _, value := range values {
		t.ints(int64(len(value)))
		*t = append(*t, value...)
	}
}

func (t *text) digests(values ...digest) {
	for _, value := range values {
		*t = append(*t, value[:]...)
	}
}

func (t text) sum() digest {
	sum := sha256.Sum256(t)
	return digest(sum[:len(digest{})])
}

func (t text) word() uint64 {
	sum := t.sum()
	return binary.LittleEndian.Uint64(sum[:])
}
