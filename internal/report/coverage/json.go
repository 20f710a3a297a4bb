package coverage

import (
	"encoding/hex"
	"encoding/json"
	"io"

	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/finding"
)

// These follow docs/coverage.schema.json.
type (
	jsonModule struct {
		Schema  int    `json:"schema"`
		Module  string `json:"module"`
		BuildID string `json:"build_id"`
	}
	jsonFunction struct {
		Name             string      `json:"name"`
		Symbol           string      `json:"symbol,omitempty"`
		Address          uint64      `json:"address"`
		BlockRatio       *float64    `json:"block_ratio"`
		InstructionRatio *float64    `json:"instruction_ratio"`
		Unknown          string      `json:"unknown,omitempty"`
		Blocks           []jsonBlock `json:"blocks"`
	}
	jsonBlock struct {
		Address      uint64 `json:"address"`
		Size         uint32 `json:"size"`
		Instructions uint32 `json:"instructions"`
		Covered      *bool  `json:"covered"`
		FallsThrough bool   `json:"fallthrough"`
	}
	jsonRatio struct {
		Covered int `json:"covered"`
		All     int `json:"total"`
	}
	jsonStats struct {
		Dumps            int       `json:"dumps"`
		IsLowerBound     bool      `json:"lower_bound"`
		Functions        jsonRatio `json:"functions"`
		Blocks           jsonRatio `json:"blocks"`
		Instructions     jsonRatio `json:"instructions"`
		UnknownFunctions int       `json:"unknown_functions"`
		UnknownBlocks    int       `json:"unknown_blocks"`
	}
)

func moduleOf(c *cover.Coverage) jsonModule {
	return jsonModule{finding.Schema, c.File.Path, hex.EncodeToString(c.File.ID)}
}

func share(r cover.Ratio) *float64 {
	if r.All == 0 {
		return nil
	}
	return new(float64(r.Covered) / float64(r.All))
}

// functionOf describes a function with some of its blocks.
func functionOf(c *cover.Coverage, f *cover.Function, blocks []int32) jsonFunction {
	t := c.Of(f)
	out := jsonFunction{f.Name(), f.Symbol, f.Address, share(t.Blocks), share(t.Instructions), c.WhyUnknown(f), make([]jsonBlock, len(blocks))}
	covered := [...]*bool{cover.Uncovered: new(false), cover.Covered: new(true)}
	for i, block := range blocks {
		b := c.Blocks[block]
		out.Blocks[i] = jsonBlock{b.Address, b.Size, b.Instructions, covered[c.Statuses[block]], b.FallsThrough}
	}
	return out
}

func writeJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// JSON writes one line, since a large program has millions of fields.
func JSON(w io.Writer, c *cover.Coverage, functions []*cover.Function) error {
	all := make([]jsonFunction, len(functions))
	for i, f := range functions {
		all[i] = functionOf(c, f, f.Blocks)
	}
	s := c.Summary()
	return writeJSON(w, struct {
		jsonModule
		Functions []jsonFunction `json:"functions"`
		Stats     jsonStats      `json:"stats"`
	}{moduleOf(c), all, jsonStats{c.Dumps, c.IsLowerBound, jsonRatio(s.Functions), jsonRatio(s.Blocks), jsonRatio(s.Instructions), s.UnknownFunctions, s.UnknownBlocks}})
}
