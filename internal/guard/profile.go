package guard

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// A profile is records that programs append as they exit, one for each source file. A record is a header, a pair of
// counts for each site, and a byte of flags for each site. Numbers are little-endian.
const (
	profileMagic   = "MWPROF\n"
	profileVersion = 1
	mostSites      = 1 << 24
)

type recordHeader struct {
	Magic   [len(profileMagic)]byte
	Version uint8
	Digest  [digestSize]byte
	Sites   int64
	// Work counts the program's own instructions, and Tests the tests and counters that stood in for checks.
	Work, Tests int64
}

// The flags of a site.
const (
	keptBySound = 1 << iota
	isSuspect
)

// Profile holds the counts from some runs, by ledger's digest.
type Profile struct{ files map[string]*Counts }

// Counts are those of one source file.
type Counts struct {
	Work, Tests int64
	// Reached is how often stock ASan would have run each site's check, and Checked how often this build did.
	Reached, Checked []int64
	flags            []byte
}

var errDamagedProfile = errors.New("it is cut off or damaged")

// ReadProfile adds up a profile's records.
func ReadProfile(r io.Reader) (*Profile, error) {
	p := &Profile{files: map[string]*Counts{}}
	for {
		var header recordHeader
		switch err := binary.Read(r, binary.LittleEndian, &header); {
		case len(p.files) == 0 && (err != nil || string(header.Magic[:]) != profileMagic):
			return nil, errors.New("it is not a profile")
		case errors.Is(err, io.EOF):
			return p, nil
		case err != nil, string(header.Magic[:]) != profileMagic:
			return nil, errDamagedProfile
		case header.Version != profileVersion:
			return nil, fmt.Errorf("another memward's build wrote it (version %d; this one reads %d)", header.Version, profileVersion)
		}
		if err := p.add(header, r); err != nil {
			return nil, err
		}
	}
}

func (p *Profile) add(header recordHeader, r io.Reader) error {
	const bytesPerSite = 2*8 + 1
	n, digest := header.Sites, string(header.Digest[:])
	if n < 0 || n > mostSites {
		return errDamagedProfile
	}
	body, err := io.ReadAll(io.LimitReader(r, n*bytesPerSite))
	if err != nil || int64(len(body)) != n*bytesPerSite || p.files[digest] != nil && int64(len(p.files[digest].flags)) != n {
		return errDamagedProfile
	}
	if p.files[digest] == nil {
		p.files[digest] = &Counts{Reached: make([]int64, n), Checked: make([]int64, n)}
	}
	counts := p.files[digest]
	counts.Work, counts.Tests, counts.flags = counts.Work+header.Work, counts.Tests+header.Tests, body[16*n:]
	for i := range n {
		counts.Reached[i] += int64(binary.LittleEndian.Uint64(body[16*i:]))
		counts.Checked[i] += int64(binary.LittleEndian.Uint64(body[16*i+8:]))
	}
	return nil
}

// Of returns the counts for a ledger's sites, or nil if the profile, which may be nil, is of other code.
func (p *Profile) Of(l *Ledger) *Counts {
	if p == nil || p.files[l.Digest] == nil || len(p.files[l.Digest].flags) != len(l.Sites) {
		return nil
	}
	return p.files[l.Digest]
}

// outdated reports whether the profile has counts for a source of the ledger's name, but none for its checks.
func (p *Profile) outdated(l *Ledger) bool {
	if p == nil || p.Of(l) != nil || len(l.Sites) == 0 {
		return false
	}
	for digest := range p.files {
		if digest[:digestSize/2] == l.Digest[:digestSize/2] {
			return true
		}
	}
	return false
}

// checkWork is the time of a check, in that of the program's own IR instructions.
const checkWork = 4

// affordable returns the most runs that a site may have had for it, and all colder ones, to be checked within a budget.
// Suspects are paid for first. With no budget it is negative.
func (p *Profile) affordable(budget float64) int64 {
	if p == nil || budget == 0 {
		return -1
	}
	var runs []int64
	checks := 0.0
	for _, counts := range p.files {
		checks += budget * float64(counts.Work) / checkWork
		for i, flags := range counts.flags {
			switch flags {
			case keptBySound | isSuspect:
				checks -= float64(counts.Reached[i])
			case keptBySound:
				runs = append(runs, counts.Reached[i])
			}
		}
	}
	slices.Sort(runs)
	for _, n := range runs {
		if checks -= float64(n); checks < 0 && n > 0 {
			return n - 1
		}
	}
	return math.MaxInt64
}
