package dump

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/symbol"
)

var errNoInfo = errors.New("has no VMCOREINFO, and so cannot be read as a kernel's\n  With QEMU, give it -device vmcoreinfo, and load the module qemu_fw_cfg")

// kernel is its virtual memory, and what is known of its layout.
type kernel struct {
	physical space
	// info is VMCOREINFO, as the kernel's Documentation/admin-guide/kdump/vmcoreinfo.rst describes it.
	info map[string]string
	// top is the physical address of the first page table, and encrypted the bit that AMD's encryption sets in its entries.
	top, encrypted uint64
	levels         int
	// image is nil if vmlinux is not there. shift is what KASLR has added to its addresses.
	image   *symbol.Binary
	shift   uint64
	modules []module
}

const imageStart = 0xffffffff80000000

func (d *Dump) readKernel(c contents) error {
	k := &kernel{physical: c.memory, info: map[string]string{}}
	for line := range strings.Lines(string(c.info)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		k.info[name] = value
	}
	k.top = cmp.Or(k.symbol("init_top_pgt"), k.symbol("init_level4_pgt")) - imageStart + k.number("NUMBER(phys_base)")
	k.encrypted, k.levels, k.shift = k.number("NUMBER(sme_mask)"), 4+int(min(1, k.number("NUMBER(pgtable_l5_enabled)"))), k.hexadecimal("KERNELOFFSET")
	d.kernel, d.memory = k, k
	log := k.log()
	if log == "" {
		return errors.New("has no kernel log that can be read")
	}
	_ = crash.Scan(strings.NewReader(log), func(r crash.Report) { // a string is always readable
		r.Kernel = k.info["OSRELEASE"]
		d.Reports = append(d.Reports, r)
	})
	slices.SortStableFunc(d.Reports, func(a, b crash.Report) int { return a.Line - b.Line })
	if k.image = d.files.Find(crash.KernelImage, k.info["BUILD-ID"]); k.image == nil {
		d.Faults = append(d.Faults, fmt.Sprintf("needs the vmlinux of %s, with the build id %s, for more than its log\n  Give it with --binary, or install the kernel's -dbg package",
			k.info["OSRELEASE"], cmp.Or(k.info["BUILD-ID"], "that it had")))
		return nil
	}
	if k.info["BUILD-ID"] == "" && !strings.HasPrefix(text(k, k.address("linux_banner"), 200), "Linux version "+k.info["OSRELEASE"]) {
		d.Faults, k.image = append(d.Faults, "has no build id, and "+k.image.Path+" does not fit it"), nil
		return nil
	}
	if k.info["BUILD-ID"] == "" {
		d.Faults = append(d.Faults, "has no build id, so only its version shows that "+k.image.Path+" fits it")
	}
	k.readModules()
	d.unwindKernel(threads(c.notes))
	return nil
}

// number reads the entries that are decimal, and hexadecimal the others. Both give 0 for one that is not there.
func (k *kernel) number(name string) uint64 {
	n, _ := strconv.ParseInt(k.info[name], 10, 64)
	return uint64(n)
}

func (k *kernel) hexadecimal(name string) uint64 {
	n, _ := strconv.ParseUint(k.info[name], 16, 64)
	return n
}

func (k *kernel) symbol(name string) uint64 { return k.hexadecimal("SYMBOL(" + name + ")") }

func (k *kernel) offset(member string) uint64 { return k.number("OFFSET(" + member + ")") }

// address is that of any symbol of the image, or 0.
func (k *kernel) address(name string) uint64 {
	if s, exists := k.image.Named(name); exists {
		return s.Address + k.shift
	}
	return 0
}

func (k *kernel) translate(address uint64) (uint64, bool) {
	const present, isLarge, frameMask = 1, 1 << 7, 1<<52 - pageSize
	if unused := 64 - 12 - 9*k.levels; int64(address<<unused)>>unused != int64(address) {
		return 0, false
	}
	table := k.top
	for shift := 3 + 9*k.levels; ; shift -= 9 {
		entry := word(k.physical, table+address>>shift%512*8) &^ k.encrypted
		if table = entry & frameMask; entry&present == 0 {
			return 0, false
		}
		if shift == 12 || entry&isLarge != 0 {
			return table>>shift<<shift + address%(1<<shift), true
		}
	}
}

func (k *kernel) read(address uint64, into []byte) bool {
	for len(into) > 0 {
		count := min(uint64(len(into)), pageSize-address%pageSize)
		if physical, isMapped := k.translate(address); !isMapped || !k.physical.read(physical, into[:count]) {
			return false
		}
		address, into = address+count, into[count:]
	}
	return true
}

// member gives the offset and the size of a path such as "arch.num_orcs". The size is 0 if there is none.
func member(t *dwarf.StructType, path string) (offset uint64, size int) {
	var inner dwarf.Type = t
	for name := range strings.SplitSeq(path, ".") {
		field, at := fieldOf(inner, name)
		if field == nil {
			return 0, 0
		}
		offset, inner = offset+at, field.Type
	}
	return offset, int(inner.Size())
}

// field reads a member of the struct at an address. It is 0 if there is none.
func (k *kernel) field(t *dwarf.StructType, address uint64, path string) uint64 {
	offset, size := member(t, path)
	return number(k, address+offset, max(0, min(size, 8)))
}
