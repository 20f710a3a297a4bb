package guard

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
)

func FuzzReadProfile(f *testing.F) {
	header := recordHeader{Magic: [7]byte([]byte(profileMagic)), Version: profileVersion, Sites: 1, Work: 100}
	record, err := binary.Append(nil, binary.LittleEndian, header)
	if err != nil {
		f.Fatal(err)
	}
	record = append(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(record, 9), 3), keptBySound)
	f.Add(record)
	f.Add(slices.Concat(record, record[:len(record)-1]))
	f.Fuzz(func(t *testing.T, content []byte) {
		once, err := ReadProfile(bytes.NewReader(content))
		if err != nil {
			return
		}
		if small, large := once.affordable(0.1), once.affordable(0); large >= 0 || small < 0 {
			t.Errorf("a budget affords %d runs, and no budget %d", small, large)
		}
		twice, err := ReadProfile(bytes.NewReader(slices.Concat(content, content)))
		if err != nil {
			t.Fatalf("a second run's records spoil the profile: %v", err)
		}
		for digest, counts := range once.files {
			sum := twice.Of(&Ledger{Digest: digest, Sites: make([]*Site, len(counts.Reached))})
			if sum == nil || !slices.EqualFunc(counts.Reached, sum.Reached, func(one, two int64) bool { return two == 2*one }) {
				t.Errorf("two runs of %+v add up to %+v", counts, sum)
			}
		}
	})
}

func FuzzDecodeLedgers(f *testing.F) {
	f.Add([]byte(`{"version":1,"source":"a.c","sites":[{"line":3,"bytes":4,"mode":"none","reason":"merged"}]} {"version":1}`))
	f.Add([]byte(`{"version":1,"sites":[null]}`))
	f.Add([]byte(`{"version":2}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		// Random bytes seldom get past gzip, so they are also tried as its content.
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		if _, err := packer.Write(text); errors.Join(err, packer.Close()) != nil {
			t.Fatal("cannot pack the text")
		}
		for _, section := range [][]byte{text, packed.Bytes()} {
			ledgers, err := decodeLedgers(bytes.NewReader(section))
			if err != nil {
				continue
			}
			linked, err := decodeLedgers(bytes.NewReader(slices.Concat(section, section)))
			if err != nil || Summarise(linked, nil).Total.Sites != 2*Summarise(ledgers, nil).Total.Sites {
				t.Errorf("two sections of %d ledgers were read as %d: %v", len(ledgers), len(linked), err)
			}
		}
	})
}
