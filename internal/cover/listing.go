package cover

import "github.com/memward/memward/internal/rewrite/x86"

// Listing is a function that gives the text of each instruction in a range of the module.
type Listing func(address uint64, size uint32, visit func(address uint64, text string))

// Listing is for one goroutine.
func (m *Module) Listing() (Listing, error) {
	zydis, err := x86.Open()
	if err != nil {
		return nil, err
	}
	d := zydis.Decoder()
	return func(address uint64, size uint32, visit func(uint64, string)) {
		for code := m.File.At(address)[:size]; len(code) > 0; {
			text, length := d.Text(code, address)
			visit(address, text)
			code, address = code[length:], address+uint64(length)
		}
	}, nil
}
