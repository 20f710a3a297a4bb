package execute

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func words(all ...uint32) (data []byte) {
	for _, word := range all {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

var newHandshake = slices.Concat(words(0x41464c01, 0x803, 700, 5), []byte("\x04KEYS"), words(0x41464c01))

func TestGreetings(t *testing.T) {
	for _, c := range []struct {
		said, answer []byte
		want         string
	}{
		{words(0), nil, "65536 false []"},
		{slices.Concat(words(0xd1000001|699<<1, 5), []byte("\x04KEYS")), words(0x91000001), "700 true [KEYS]"},
		{newHandshake, words(0xbeb9b3fe), "700 true [KEYS]"},
		{words(0x41464c02), nil, "version 2"},
		{words(0xeffe0008), nil, "reports error"},
	} {
		var answer bytes.Buffer
		g, err := greetAFL(bytes.NewReader(c.said), &answer)
		if got := fmt.Sprintf("%d %v %s %v", g.mapSize, g.sharesInput, g.tokens, err); !strings.Contains(got, c.want) || !bytes.Equal(answer.Bytes(), c.answer) {
			t.Errorf("%x: got %s and answered %x", c.said, got, answer.Bytes())
		}
	}
}

func FuzzGreeting(f *testing.F) {
	f.Add(newHandshake)
	f.Fuzz(func(t *testing.T, said []byte) {
		if g, _ := greetAFL(bytes.NewReader(said), io.Discard); g.mapSize < 0 || g.mapSize > aflMapSize {
			t.Errorf("the map has %d edges", g.mapSize)
		}
	})
}

func TestCollectGivesFeaturesOnlyWhenOneIsNew(t *testing.T) {
	counts, seen := []byte{0, 1, 3, 7, 8, 31, 127, 128}, make([]byte, 8)
	counters := slices.Clone(counts)
	path, features := collect(counters, seen, false)
	if want := []Feature{0x101, 0x204, 0x308, 0x410, 0x520, 0x640, 0x780}; !slices.Equal(features, want) || slices.Max(counters) != 0 {
		t.Fatalf("got %x, and left %v", features, counters)
	}
	for _, f := range features {
		seen[f.Edge()] = f.Class()
	}
	if again, features := collect(counts, seen, false); again != path || features != nil {
		t.Errorf("got %x again", features)
	}
}
