package instrument

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
)

const (
	// tokenSection holds records of a kind, a length and that many bytes. The linker joins those of all files.
	tokenSection = ".memward.tokens.1"
	longestToken = 32
)

// TokenKind says where a token was found.
type TokenKind byte

// The kinds of token.
const (
	// Number is an operand of a comparison, or a case of a switch.
	Number TokenKind = iota
	// Compared is a string that goes to a function like strcmp.
	Compared
	// Listed is a string that a table points to, as keywords are.
	Listed
	TokenKinds
)

// Token is a constant of the program that an input may need to hold.
type Token struct {
	Kind TokenKind
	Text string
}

type tokenSet map[Token]bool

func (s tokenSet) addText(kind TokenKind, text string) {
	if len(text) > 1 && (kind == Compared || !strings.ContainsAny(text, " %\n")) {
		s[Token{kind, text}] = true
	}
}

func (s tokenSet) addNumber(n int64) {
	// Small numbers are found by chance, and limits are among the mutator's own values.
	if u := uint64(n); n > 255 && bits.OnesCount64(u) > 2 && u&(u+1) != 0 {
		s[Token{Number, string(binary.LittleEndian.AppendUint64(nil, u)[:(bits.Len64(u)+7)/8])}] = true
	}
}

func tokensOf(code *ir.Module) tokenSet {
	tokens := tokenSet{}
	addString := func(kind TokenKind, v ir.Value, length int64) { tokens.addText(kind, constantAt(code, v, length)) }
	for _, global := range code.Globals {
		for _, address := range global.Addresses {
			if !strings.HasPrefix(global.Name, "__") {
				addString(Listed, address.Value, 0)
			}
		}
	}
	for _, function := range code.Functions {
		for id := range function.Instrs {
			in := &function.Instrs[id]
			switch callee := calleeOf(code, in); {
			case strings.HasPrefix(callee, tracePrefix+"const_cmp"):
				tokens.addNumber(in.Args[1].Int & (1<<min(in.Args[1].Shape.Bits, 63) - 1))
			case in.Op == ir.Switch:
				for _, n := range in.Cases {
					tokens.addNumber(n)
				}
			case mayCompareMemory(callee, in):
				length := int64(0)
				if last := in.Args[len(in.Args)-1]; last.Kind == ir.Constant {
					length = last.Int
				}
				addString(Compared, in.Args[1], length)
				addString(Compared, in.Args[2], length)
			}
		}
	}
	return tokens
}

// constantAt is so many bytes at an address, or with no length the string there. It is empty for any other operand.
func constantAt(code *ir.Module, v ir.Value, length int64) string {
	if v.Kind != ir.GlobalAddress {
		return ""
	}
	global := code.Globals[v.Index]
	if !global.Constant || len(global.Addresses) > 0 || v.Int < 0 || v.Int >= int64(len(global.Bytes)) {
		return ""
	}
	text := global.Bytes[v.Int:]
	if length > 0 && length <= int64(len(text)) {
		text = text[:length]
	} else {
		text, _, _ = bytes.Cut(text, []byte{0})
	}
	if len(text) > longestToken {
		return ""
	}
	return string(text)
}

func encodeTokens(tokens map[Token]bool) []byte {
	var records []string
	for token := range tokens {
		records = append(records, string([]byte{byte(token.Kind), byte(len(token.Text))})+token.Text)
	}
	slices.Sort(records)
	return []byte(strings.Join(records, ""))
}

func decodeTokens(data []byte) (tokens []Token) {
	for len(data) >= 2 && len(data) >= 2+int(data[1]) {
		end := 2 + int(data[1])
		if kind := TokenKind(data[0]); kind < TokenKinds && end > 2 {
			tokens = append(tokens, Token{kind, string(data[2:end])})
		}
		data = data[end:]
	}
	return tokens
}

// Tokens gives the dictionary of a program or library, which is empty if it has none. A token may come more than once.
func Tokens(path string) []Token {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	section := file.Section(tokenSection)
	if section == nil {
		return nil
	}
	data, _ := section.Data() // what can be read of it serves
	return decodeTokens(data)
}
