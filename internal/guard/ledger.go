package guard

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/guard/proof"
)

// A ledger is gzipped JSON, in a section that is not loaded. The linker joins those of a program's files.
const (
	ledgerSection = ".memward.guard"
	ledgerVersion = 1
	// largestLedgers is far above the ledgers of any program.
	largestLedgers = 4 << 30
)

// Ledger records what became of each of ASan's checks in one source file.
type Ledger struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	// Digest is the same for builds that have the same checks, at any level and in any directory.
	// Its first half comes of the source's name alone.
	Digest string `json:"digest"`
	// Unprofiled says that a profile was given, but had no counts for this code.
	Unprofiled bool    `json:"unprofiled,omitempty"`
	Sites      []*Site `json:"sites"`
}

// Site is one of ASan's checks. Its function is the one that it was compiled into.
type Site struct {
	finding.Location
	Bytes  int64 `json:"bytes"`
	Writes bool  `json:"write,omitempty"`
	Mode   Mode  `json:"mode"`
	// Reason is set if the check is gone without any loss.
	Reason   proof.Reason    `json:"reason,omitempty"`
	Verdict  finding.Verdict `json:"verdict,omitempty"`
	Why      string          `json:"why"`
	Callback bool            `json:"callback,omitempty"`
}

const digestSize = 16

func (l *Ledger) identify() {
	name, hash := sha256.Sum256([]byte(filepath.Base(l.Source))), sha256.New()
	for _, s := range l.Sites {
		fmt.Fprintln(hash, s.Function, s.Line, s.Column, s.Bytes, s.Writes)
	}
	l.Digest = hex.EncodeToString(name[:])[:digestSize/2] + hex.EncodeToString(hash.Sum(nil))[:digestSize/2]
}

func (l *Ledger) encode() ([]byte, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(packer).Encode(l), packer.Close())
	return packed.Bytes(), err
}

// ErrNotGuarded is the fault of a file that holds no ledger.
var ErrNotGuarded = errors.New("it was not built with --guard=sound or --guard=guided")

// ErrNotELF is the fault of a file that cannot hold one where it is looked for.
var ErrNotELF = errors.New("it is not an ELF program, shared library or object file")

// ReadLedgers reads the ledgers in a program, shared library or object file.
func ReadLedgers(file io.ReaderAt) ([]*Ledger, error) {
	object, err := elf.NewFile(file)
	if err != nil {
		return nil, ErrNotELF
	}
	section := object.Section(ledgerSection)
	if section == nil {
		return nil, ErrNotGuarded
	}
	return decodeLedgers(section.Open())
}

func decodeLedgers(packed io.Reader) (ledgers []*Ledger, err error) {
	text, err := gzip.NewReader(packed)
	if err != nil {
		return nil, fmt.Errorf("its record of checks is damaged: %w", err)
	}
	for decoder := json.NewDecoder(io.LimitReader(text, largestLedgers)); ; {
		ledger := &Ledger{}
		switch err := decoder.Decode(ledger); {
		case errors.Is(err, io.EOF):
			return ledgers, nil
		case ledger.Version > ledgerVersion:
			return nil, fmt.Errorf("a newer memward built it (version %d; this one reads %d)", ledger.Version, ledgerVersion)
		case err != nil:
			return nil, fmt.Errorf("its record of checks is damaged: %w", err)
		case slices.Contains(ledger.Sites, nil):
			return nil, errors.New("its record of checks is damaged: a site is missing")
		}
		ledgers = append(ledgers, ledger)
	}
}
