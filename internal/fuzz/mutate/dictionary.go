package mutate

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// LongestToken is AFL++'s limit.
	LongestToken = 128
	mostLearned  = 2048
)

// Dictionary holds tokens in groups, each as likely as another, so that a few of the user's are not lost among
// thousands of the program's. It is for one goroutine.
type Dictionary struct {
	groups [][][]byte
	// learned is the index of the group of what comparisons wanted at run time.
	learned int
	known   map[string]bool
}

// NewDictionary takes the groups that are not empty.
func NewDictionary(groups ...[][]byte) *Dictionary {
	d := &Dictionary{known: map[string]bool{}}
	for _, group := range groups {
		var fresh [][]byte
		for _, token := range group {
			if !d.known[string(token)] {
				d.known[string(token)], fresh = true, append(fresh, token)
			}
		}
		if fresh != nil {
			d.groups = append(d.groups, fresh)
		}
	}
	d.learned = len(d.groups)
	return d
}

// Len counts the tokens.
func (d *Dictionary) Len() int { return len(d.known) }

func (d *Dictionary) learn(token []byte) {
	if d.known[string(token)] {
		return
	}
	if d.learned == len(d.groups) {
		d.groups = append(d.groups, nil)
	}
	if len(d.groups[d.learned]) < mostLearned {
		d.known[string(token)], d.groups[d.learned] = true, append(d.groups[d.learned], append([]byte(nil), token...))
	}
}

func (d *Dictionary) pick(r *Rand) []byte {
	if len(d.groups) == 0 {
		return []byte{byte(r.Bits()), byte(r.Bits())}
	}
	return pick(r, pick(r, d.groups))
}

// ParseDictionary reads the format of AFL++ and libFuzzer: lines of "value", name="value" or name@level="value".
// An error starts with its line's number.
func ParseDictionary(text string) (tokens [][]byte, err error) {
	entry := regexp.MustCompile(`^(?:[\w.-]*(?:@\d+)?\s*=?\s*)"(.*)"\s*(?:#[^"]*)?$`)
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		match := entry.FindStringSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf("%d: this is not a token\n  Write \"value\" or name=\"value\", with straight quotes, or start a comment with #", i+1)
		}
		token, err := unescape(match[1])
		if err != nil {
			return nil, fmt.Errorf("%d: %w", i+1, err)
		}
		if len(token) > 0 {
			tokens = append(tokens, token)
		}
	}
	return tokens, nil
}

func unescape(value string) (token []byte, err error) {
	for value != "" && len(token) <= LongestToken {
		b, size := value[0], 1
		if b == '\\' {
			code, isHex := strconv.ParseUint(value[min(2, len(value)):min(4, len(value))], 16, 8)
			switch named := strings.Index(`\"nrt`, value[1:min(2, len(value))]); {
			case len(value) >= 4 && value[1]|0x20 == 'x' && isHex == nil:
				b, size = byte(code), 4
			case len(value) >= 2 && named >= 0:
				b, size = "\\\"\n\r\t"[named], 2
			default:
				return nil, errors.New("a backslash starts no escape\n  Write \\\\, \\\" or \\x with two hexadecimal digits")
			}
		}
		token, value = append(token, b), value[size:]
	}
	if len(token) > LongestToken {
		return nil, fmt.Errorf("the token is longer than %d bytes\n  Make it a seed", LongestToken)
	}
	return token, nil
}
