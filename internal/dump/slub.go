package dump

import (
	"github.com/memward/memward/internal/finding"
)

// Block is an object of one of the kernel's slab caches. The places are known only with slub_debug=U, and IsFree only with P.
type Block struct {
	Start, Size          uint64
	Cache                string
	IsFree               bool
	AllocatedBy, FreedBy *finding.Location
}

// BlockAt gives the one that an address is in. It follows mm/slub.c.
func (d *Dump) BlockAt(address uint64) (b Block, exists bool) {
	const inSlub, poison, longestName = "kmem_cache_free", 0x6b, 64
	k := d.kernel
	if k == nil || k.image == nil {
		return b, false
	}
	direct, pages := word(k, k.address("page_offset_base")), word(k, k.address("vmemmap_base"))
	if direct == 0 {
		direct, pages = 0xffff888000000000, 0xffffea0000000000
	}
	if physical, isMapped := k.translate(address); !isMapped || physical != address-direct {
		return b, false
	}
	slab, cacheType, track := k.image.StructNear(inSlub, "slab"), k.image.StructNear(inSlub, "kmem_cache"), k.image.StructNear(inSlub, "track")
	if slab == nil {
		slab = k.image.StructNear(inSlub, "page")
	}
	size := k.number("SIZE(page)")
	if slab == nil || cacheType == nil || size == 0 {
		return b, false
	}
	page := pages + (address-direct)/pageSize*size
	if head := word(k, page+k.offset("page.compound_head")); head&1 != 0 {
		page = head - 1
	}
	cache := k.field(slab, page, "slab_cache")
	of := func(name string) uint64 { return k.field(cacheType, cache, name) }
	b.Cache, b.Size = text(k, of("name"), longestName), of("object_size")
	// Any other page has something else where a slab has its cache.
	if b.Cache == "" || b.Size == 0 || b.Size > of("size") || of("size") > 1<<24 {
		return b, false
	}
	first := direct + (page-pages)/size*pageSize
	b.Start = first + (address-first)/of("size")*of("size") + of("red_left_pad")
	b.IsFree = number(k, b.Start, 1) == poison && number(k, b.Start+b.Size-2, 1) == poison && number(k, b.Start+b.Size-1, 1) == 0xa5
	tracks := b.Start + of("inuse")
	if of("offset") >= of("inuse") {
		tracks += 8
	}
	if track != nil && tracks+2*uint64(track.Size()) <= b.Start-of("red_left_pad")+of("size") {
		b.AllocatedBy, b.FreedBy = k.callAt(k.field(track, tracks, "addr")), k.callAt(k.field(track, tracks+uint64(track.Size()), "addr"))
	}
	return b, true
}

func (k *kernel) callAt(address uint64) *finding.Location {
	if place, _, isKnown := k.place(address, true); isKnown {
		return &place
	}
	return nil
}
