package execute

import (
	"encoding/binary"
	"fmt"
	"io"
)

// The words of AFL++'s two handshakes: that of versions up to 4.10, and that from 4.20 on.
const (
	oldEnabled, oldError                  = 0x80000001, 0xf800008f
	oldMapSize, oldTokens, oldSharesInput = 0x40000000, 0x10000000, 0x01000000

	newGreeting, newError                 = 0x41464c00, 0xeffe0000
	newMapSize, newSharesInput, newTokens = 0x1, 0x2, 0x800

	aflUsualMapSize   = 1 << 16
	longestDictionary = 1 << 24
)

// aflGreeting is what a fork server says of its target.
type aflGreeting struct {
	mapSize     int
	sharesInput bool
	tokens      [][]byte
}

// dialogue keeps its first error, after which it reads zeros.
type dialogue struct {
	from io.Reader
	to   io.Writer
	err  error
}

func (d *dialogue) read() (word uint32) {
	if d.err == nil {
		word, d.err = readWord(d.from)
	}
	return word
}

func (d *dialogue) write(word uint32) {
	if d.err == nil {
		d.err = writeWord(d.to, word)
	}
}

// tokens are each a length and that many bytes.
func (d *dialogue) tokens() (tokens [][]byte) {
	data := make([]byte, min(d.read(), longestDictionary))
	if d.err == nil {
		_, d.err = io.ReadFull(d.from, data)
	}
	for len(data) > 0 && len(data) > int(data[0]) {
		tokens, data = append(tokens, data[1:1+int(data[0])]), data[1+int(data[0]):]
	}
	return tokens
}

func greetAFL(from io.Reader, to io.Writer) (aflGreeting, error) {
	d, g := dialogue{from: from, to: to}, aflGreeting{mapSize: aflUsualMapSize}
	switch hello := d.read(); {
	case hello&0xffff0000 == newError, hello&oldError == oldError:
		return g, fmt.Errorf("AFL++'s fork server reports error %#x\n  It needs System V shared memory, and a map of at most %d edges", hello, aflMapSize)
	case hello&^0xff == newGreeting && hello != newGreeting+1:
		return g, fmt.Errorf("the target speaks version %d of AFL++'s protocol, and memward knows 1\n  Build it with: memward cc --fuzz", hello&0xff)
	case hello == newGreeting+1:
		d.write(^hello)
		options := d.read()
		if g.sharesInput = options&newSharesInput != 0; options&newMapSize != 0 {
			g.mapSize = int(d.read())
		}
		if options&newTokens != 0 {
			g.tokens = d.tokens()
		}
		if d.read() != hello && d.err == nil {
			return g, fmt.Errorf("the target asks for options of AFL++ that memward lacks (%#x)\n  Build it with: memward cc --fuzz", options)
		}
	case hello&oldEnabled == oldEnabled:
		if g.sharesInput = hello&oldSharesInput != 0; hello&oldMapSize != 0 {
			g.mapSize = int(hello&0x00fffffe>>1) + 1
		}
		if accepted := hello & (oldSharesInput | oldTokens); accepted != 0 {
			d.write(oldEnabled | accepted)
		}
		if hello&oldTokens != 0 {
			g.tokens = d.tokens()
		}
	}
	if g.mapSize > aflMapSize {
		return aflGreeting{}, fmt.Errorf("the target has %d edges, and memward takes %d\n  Instrument less of it", g.mapSize, aflMapSize)
	}
	return g, d.err
}

func readWord(from io.Reader) (uint32, error) {
	var word [4]byte
	_, err := io.ReadFull(from, word[:])
	return binary.LittleEndian.Uint32(word[:]), err
}

func writeWord(to io.Writer, word uint32) error {
	_, err := to.Write(binary.LittleEndian.AppendUint32(nil, word))
	return err
}
