package memo

import (
	"sync"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
)

// sites names a function's instructions by what they do, so that a name outlasts edits around it.
type sites struct {
	once    sync.Once
	of      []uint32
	indexes map[uint32]int32
}

func (x *index) sitesOf(proc *ir.Proc) *sites {
	s := &x.sites[proc.ID]
	s.once.Do(func() {
		s.of, s.indexes = make([]uint32, len(proc.Instrs)), make(map[uint32]int32, len(proc.Instrs))
		namesakes := map[uint64]int64{}
		for id, content := range x.body(proc).contents {
			// The first instruction also stands for the function's entry, whatever it is.
			var name uint32
			for taken := id > 0; taken; _, taken = s.indexes[name] {
				namesakes[content]++
				name = uint32(expr.Mix(content, namesakes[content]))
			}
			s.of[id], s.indexes[name] = name, int32(id)
		}
	})
	return s
}
