package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Identity is what recognises a finding in a later scan. It holds no line number.
type Identity struct {
	ID string `json:"id"`
	// Fingerprint is the same for findings of one kind, in functions of one name, on lines of one text.
	Fingerprint string `json:"fingerprint"`
	// File, and Context (a digest of the lines around), tell apart findings with one fingerprint.
	File    string `json:"file"`
	Context string `json:"context"`
}

// Fingerprint digests a finding's kind, its function and its line of code, whatever the spacing.
func Fingerprint(kind Kind, function, code string) string {
	if kind.SpansFunction() {
		code = ""
	}
	return Digest(string(kind), function, code)
}

// Digest is a short hash of the texts that ignores white space.
func Digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(strings.Join(texts, "\x00")), "")))
	return hex.EncodeToString(sum[:8])
}

// Identify gives each of found the id of the known identity that it continues, or a new one.
// An identity moves to another file only if its own is gone: a copy of a bug is a new bug.
// Where known identities match equally well, the earlier one wins.
func Identify(found, known []Identity, gone func(file string) bool) {
	candidates, reserved := map[string][]Identity{}, map[string]bool{}
	for _, old := range known {
		if !reserved[old.ID] {
			reserved[old.ID] = true
			candidates[old.Fingerprint] = append(candidates[old.Fingerprint], old)
		}
	}
	for _, continues := range []func(now, old Identity) bool{
		func(now, old Identity) bool { return now.File == old.File && now.Context == old.Context },
		func(now, old Identity) bool { return now.File == old.File },
		func(now, old Identity) bool { return now.Context == old.Context && gone(old.File) },
		func(_, old Identity) bool { return gone(old.File) },
	} {
		for i, now := range found {
			if now.ID != "" {
				continue
			}
			unclaimed := candidates[now.Fingerprint]
			if at := slices.IndexFunc(unclaimed, func(old Identity) bool { return continues(now, old) }); at >= 0 {
				found[i].ID = unclaimed[at].ID
				candidates[now.Fingerprint] = slices.Delete(unclaimed, at, at+1)
			}
		}
	}
	for i := range found {
		for occurrence := 0; found[i].ID == ""; occurrence++ {
			if id := Digest(found[i].Fingerprint, fmt.Sprint(occurrence)); !reserved[id] {
				found[i].ID, reserved[id] = id, true
			}
		}
	}
}
