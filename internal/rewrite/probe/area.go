package probe

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/memward/memward/internal/rewrite/elfimage"
)

// These mirror area.h.
const (
	// SegmentType marks the area in a patched file.
	SegmentType = elf.PT_LOOS + 0x6d7763
	// CountersAt is where the counters are. They have their pages to themselves, so that others can be mapped over them.
	CountersAt = elfimage.Page
	// Idle is odd, which a stack pointer never is.
	Idle      = 0xff
	magic     = "MEMWBCOV"
	version   = 1
	longestID = 64
)

type header struct {
	Magic                                 [8]byte
	Version, Size, Count, LeavesOnly, PID uint32
	IDLength                              uint32
	ID                                    [longestID]byte
}

// Area is the memory that probes write to. A dump is an image of it.
//
// It says where each probe is, so that it can be read with any analysis of the same build.
type Area struct {
	ID     []byte
	Policy Policy
	// Addresses has each probe's block, in order, and Counters a byte that is Idle until it has run.
	Addresses []uint64
	Counters  []byte
}

// Encode gives the area as it is before any probe has run.
func (a Area) Encode() []byte {
	content := make([]byte, CountersAt+elfimage.Align(uint64(len(a.Addresses)), elfimage.Page))
	copy(content[CountersAt:], bytes.Repeat([]byte{Idle}, len(a.Addresses)))
	last := uint64(0)
	for _, address := range a.Addresses {
		content, last = binary.AppendUvarint(content, address-last), address
	}
	h := header{Magic: [8]byte([]byte(magic)), Version: version, Size: uint32(len(content)), Count: uint32(len(a.Addresses))}
	if h.IDLength = uint32(copy(h.ID[:], a.ID)); a.Policy == All {
		h.LeavesOnly = 1
	}
	_, _ = binary.Encode(content, binary.LittleEndian, h) // a page has room
	return content
}

// HeaderSize is how much of an area IsFor needs.
const HeaderSize = 96

// IsFor reports whether content that starts an area belongs to a build, and gives the id of the one that it does belong to.
func IsFor(content, id []byte) (own []byte, is bool, err error) {
	h, err := decodeHeader(content)
	own = h.ID[:min(h.IDLength, longestID)]
	return own, bytes.Equal(own, id[:min(len(id), longestID)]), err
}

var errCutOff = errors.New("is cut off")

func decodeHeader(content []byte) (h header, err error) {
	_, err = binary.Decode(content, binary.LittleEndian, &h)
	switch {
	case !bytes.HasPrefix([]byte(magic), content[:min(len(content), len(magic))]):
		return h, errors.New("is not a dump of memward cover")
	case err != nil:
		return h, errCutOff
	case h.Version != version:
		return h, fmt.Errorf("is a dump of format %d, which only a later memward can read", h.Version)
	}
	return h, nil
}

// Decode reads a dump. Its errors follow the dump's name.
func Decode(content []byte) (Area, error) {
	h, err := decodeHeader(content)
	if err != nil {
		return Area{}, err
	}
	if len(content) < int(h.Size) {
		return Area{}, errCutOff
	}
	damaged := errors.New("is damaged")
	placesAt := CountersAt + elfimage.Align(uint64(h.Count), elfimage.Page)
	if len(content) > int(h.Size) || placesAt+uint64(h.Count) > uint64(h.Size) {
		return Area{}, damaged
	}
	a := Area{ID: h.ID[:min(h.IDLength, longestID)], Policy: Any, Addresses: make([]uint64, h.Count), Counters: content[CountersAt:][:h.Count]}
	if h.LeavesOnly != 0 {
		a.Policy = All
	}
	rest, last := content[placesAt:], uint64(0)
	for i := range a.Addresses {
		step, length := binary.Uvarint(rest)
		if length <= 0 || step >= elfimage.Reach {
			return Area{}, damaged
		}
		rest, last = rest[length:], last+step
		a.Addresses[i] = last
	}
	return a, nil
}
