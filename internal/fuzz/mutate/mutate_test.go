package mutate

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/fuzz/execute"
)

func randomInput(r *Rand, longest int) []byte {
	input, alphabet := make([]byte, r.Below(longest+1)), pick(r, []string{"ab 12\n(_", "\x00\xff\x01z"})
	for i := range input {
		input[i] = pick(r, []byte(alphabet))
	}
	return input
}

func TestMutantsKeepToTheLimitAndSpareTheirParents(t *testing.T) {
	r := Rand(1)
	for range 3000 {
		longest := 1 + r.Below(pick(&r, []int{3, 40, 600}))
		data, other := randomInput(&r, longest), randomInput(&r, longest)
		before := slices.Concat(data, other)
		h := NewHavoc(&r, NewDictionary([][]byte{[]byte("token")}), longest)
		h.Start(Parent{Data: data, Hot: []int32{0, int32(longest) + 3}, Others: [][]byte{other}})
		for range 30 {
			if mutant, _ := h.Next(); len(mutant) > longest || len(Blind(&r, nil, data, longest)) > longest {
				t.Fatalf("a mutant of %q is longer than %d", data, longest)
			}
		}
		if !bytes.Equal(before, slices.Concat(data, other)) {
			t.Fatalf("%q was changed", before)
		}
	}
}

func TestHavocSplicesAndUsesTokens(t *testing.T) {
	r := Rand(1)
	h := NewHavoc(&r, NewDictionary([][]byte{[]byte("while")}), 100)
	h.Start(Parent{Data: []byte("x = 1;"), Others: [][]byte{[]byte("y = other;")}})
	wanted := []string{"while = 1;", "x = other;", "x = 2;"}
	for range 20000 {
		mutant, _ := h.Next()
		wanted = slices.DeleteFunc(wanted, func(text string) bool { return text == string(mutant) })
	}
	if len(wanted) > 0 {
		t.Errorf("never made %q", wanted)
	}
}

func TestDeterministicTriesEachChangeOnce(t *testing.T) {
	input, made := []byte{7, 0xff, 0, 0, 0, 9}, map[string]int{}
	for _, edit := range Deterministic(input, 1, [][]byte{[]byte("KEY")}) {
		made[string(edit.Apply(nil, input))]++
	}
	for _, want := range []string{"\x07\xfe\x00\x00\x00\x09", "\x07\x00\x01\x00\x00\x09", "\x07\xff\xff\xff\x7f\x09", "\x07KEY\x00\x09"} {
		if made[want] != 1 {
			t.Errorf("%q was made %d times", want, made[want])
		}
	}
	if made[string(input)] > 0 {
		t.Error("the input itself was tried")
	}
}

func numbers(site uint32, size uint8, have, want uint64) execute.Comparison {
	c := execute.Comparison{Site: site, Kind: execute.Constant, Size: size}
	binary.LittleEndian.PutUint64(c.Left[:], have)
	binary.LittleEndian.PutUint64(c.Right[:], want)
	return c
}

func texts(have, want string) execute.Comparison {
	c := execute.Comparison{Kind: execute.Memory}
	copy(c.Left[:], have)
	copy(c.Right[:], want)
	return c
}

func TestSolver(t *testing.T) {
	for _, c := range []struct {
		input, want string
		comparisons []execute.Comparison
	}{
		{"..abcd..", "..\xef\xbe\xad\xde..", []execute.Comparison{numbers(1, 4, 0x64636261, 0xdeadbeef)}},
		{"..abcd..", "..\xde\xad\xbe\xef..", []execute.Comparison{numbers(1, 4, 0x61626364, 0xdeadbeef)}},
		{"..ab..", "..\x34\x12..", []execute.Comparison{numbers(1, 8, 0x6261, 0x1234)}},
		{"n=1500;", "n=77777;", []execute.Comparison{numbers(1, 4, 1500, 77777)}},
		{"say hello now", "say goodbye now", []execute.Comparison{texts("hello", "goodbye")}},
		{"<!x", "<!open", []execute.Comparison{{Kind: execute.Memory, Size: 4, Left: texts("x", "open").Left, Right: texts("x", "open").Right}}},
		{"abcd", "WXYZ", []execute.Comparison{numbers(1, 2, 0x6261, 0x5857), numbers(2, 2, 0x6463, 0x5a59)}},
	} {
		r := Rand(1)
		s, trace := Solver{Rand: &r, Dictionary: NewDictionary()}, Trace{[]byte(c.input), c.comparisons}
		edits, _ := s.Solve(trace, trace, 100)
		if !slices.ContainsFunc(append(edits, Combine(&r, trace.Input, edits)...), func(e Edit) bool { return string(e.Apply(nil, trace.Input)) == c.want }) {
			t.Errorf("%q did not become %q", c.input, c.want)
		}
	}
}

func TestColouringTellsWhichOfEqualBytesIsCompared(t *testing.T) {
	r := Rand(1)
	s := Solver{Rand: &r, Dictionary: NewDictionary()}
	_, places := s.Solve(Trace{[]byte("aaaaaa"), []execute.Comparison{numbers(1, 1, 'a', 'Z')}}, Trace{[]byte("bcdefg"), []execute.Comparison{numbers(1, 1, 'e', 'Z')}}, 100)
	if !slices.Equal(places, []int32{3}) {
		t.Errorf("got %v", places)
	}
}

func TestParseDictionary(t *testing.T) {
	const clean = "# keywords\n\"if\"\nelse_1=\"el\\x73e\"\n  deep@2 = \"a\\\\\\\"b\"  # a comment\n"
	for _, text := range []string{clean, strings.ReplaceAll(clean, "\n", "\r\n\r\n"), strings.TrimSpace(clean)} {
		if tokens, err := ParseDictionary(text); err != nil || fmt.Sprintf("%s", tokens) != `[if else a\"b]` {
			t.Errorf("%q: got %q, %v", text, tokens, err)
		}
	}
	for text, want := range map[string]string{
		"\"a\"\nword": "2: this is not a token", `"\q"`: "1: a backslash", "“a”": "1: this is not a token", `"` + strings.Repeat("a", 129) + `"`: "1: the token is longer",
	} {
		if _, err := ParseDictionary(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParseDictionary(f *testing.F) {
	f.Add("a@1=\"x\\x00\\\"\" # b\n\"\\")
	f.Fuzz(func(t *testing.T, text string) {
		tokens, _ := ParseDictionary(text)
		if slices.ContainsFunc(tokens, func(token []byte) bool { return len(token) == 0 || len(token) > LongestToken }) {
			t.Errorf("got %q", tokens)
		}
	})
}
