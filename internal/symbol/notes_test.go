package symbol

import (
	"bytes"
	"testing"
)

const notes = "\x08\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00stapsdt\x00no\x00\x00" +
	"\x04\x00\x00\x00\x03\x00\x00\x00\x03\x00\x00\x00GNU\x00yes\x00" +
	"\x04\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00GNU\x00no\x00\x00" +
	"\x04\x00\x00\x00\xff\xff\xff\xff\x03\x00\x00\x00GNU\x00cut"

func TestNotesGoByOwnerAndType(t *testing.T) {
	if found := ParseNotes([]byte(notes), "GNU", 3); len(found) != 1 || string(found[0]) != "yes" {
		t.Errorf("%q", found)
	}
}

func FuzzNotes(f *testing.F) {
	f.Add([]byte(notes))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, note := range ParseNotes(data, "GNU", 3) {
			if !bytes.Contains(data, append([]byte("GNU\x00"), note...)) {
				t.Errorf("%q does not follow its owner", note)
			}
		}
	})
}
