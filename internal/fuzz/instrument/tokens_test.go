package instrument

import (
	"maps"
	"testing"
)

func FuzzTokens(f *testing.F) {
	f.Add([]byte("\x01\x02if\x00\x03abc\x02\xff"))
	f.Fuzz(func(t *testing.T, section []byte) {
		set := func(tokens []Token) map[Token]bool {
			all := map[Token]bool{}
			for _, token := range tokens {
				all[token] = true
			}
			return all
		}
		if tokens := set(decodeTokens(section)); !maps.Equal(set(decodeTokens(encodeTokens(tokens))), tokens) {
			t.Errorf("%v do not survive being written", tokens)
		}
	})
}
