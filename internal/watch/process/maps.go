package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Mapping is a range of a process's memory.
type Mapping struct {
	Start, End, Offset uint64
	// Permissions is as in "r-xp".
	Permissions string
	File        FileID
	Path        string
	// IsUsed says that some of it is in memory or in swap, and IsDevice that reading it might do something.
	// Only UsedMappings tells of either.
	IsUsed, IsDevice bool
}

// FileID tells files apart. The inode of a System V segment is its id.
type FileID struct {
	Device string
	Inode  uint64
}

// IsCode reports whether it is the executable part of a file.
func (m Mapping) IsCode() bool { return m.Permissions[2] == 'x' && m.File.Inode != 0 }

// IsSegment reports whether it is System V shared memory.
func (m Mapping) IsSegment() bool { return strings.HasPrefix(m.Path, "/SYSV") }

// Mappings are in the order of their addresses.
func (id ID) Mappings() ([]Mapping, error) {
	content, err := os.ReadFile(id.Path("maps"))
	return parseMappings(string(content)), err
}

// UsedMappings costs the kernel a walk through the page tables.
func (id ID) UsedMappings() ([]Mapping, error) {
	content, err := os.ReadFile(id.Path("smaps"))
	return parseMappings(string(content)), err
}

func parseMappings(text string) (all []Mapping) {
	for line := range strings.Lines(text) {
		first, rest, _ := strings.Cut(line, " ")
		if m, is := parseMapping(line); is {
			all = append(all, m)
		} else if len(all) > 0 && (first == "Rss:" || first == "Swap:" || strings.HasSuffix(first, "_Hugetlb:")) {
			all[len(all)-1].IsUsed = all[len(all)-1].IsUsed || strings.TrimSpace(rest) != "0 kB"
		} else if len(all) > 0 && first == "VmFlags:" {
			all[len(all)-1].IsDevice = strings.Contains(line, " io ") || strings.Contains(line, " pf ")
		}
	}
	return all
}

func parseMapping(line string) (m Mapping, is bool) {
	words := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
	start, end, isRange := strings.Cut(words[0], "-")
	if !isRange || len(words) < 5 || len(words[1]) != 4 {
		return m, false
	}
	number := func(text string, base int) uint64 {
		n, _ := strconv.ParseUint(text, base, 64) // the kernel wrote it
		return n
	}
	m = Mapping{Start: number(start, 16), End: number(end, 16), Offset: number(words[2], 16), Permissions: words[1], File: FileID{words[3], number(words[4], 10)}}
	if len(words) == 6 {
		m.Path = strings.TrimSuffix(strings.TrimLeft(words[5], " "), " (deleted)")
	}
	return m, m.Start < m.End
}

// MappedPath reaches a mapping's file in any namespace, and after it has been deleted. Using it takes privilege.
func (id ID) MappedPath(m Mapping) string {
	return id.Path(fmt.Sprintf("map_files/%x-%x", m.Start, m.End))
}

// OpenMapped opens the very file that is mapped, and not one that has since taken its name.
func (id ID) OpenMapped(m Mapping) (*os.File, error) {
	for _, path := range []string{id.MappedPath(m), id.Path("root") + m.Path, m.Path, id.Path("exe")} {
		// An overlay may give the file another inode than the mapping shows, but map_files cannot be wrong.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (path == id.MappedPath(m) || info.Sys().(*syscall.Stat_t).Ino == m.File.Inode) {
			if file, err := os.Open(path); err == nil {
				return file, nil
			}
		}
	}
	return nil, fmt.Errorf("cannot read %s, which process %d has mapped", m.Path, id)
}

// IdentifyFile maps a file to see what mappings call it, which on an overlay is not what stat does.
func IdentifyFile(file *os.File) (FileID, error) {
	address, _, errno := syscall.Syscall6(syscall.SYS_MMAP, 0, 1, syscall.PROT_READ, syscall.MAP_PRIVATE, file.Fd(), 0)
	if errno != 0 {
		return FileID{}, fmt.Errorf("cannot map %s: %w", file.Name(), errno)
	}
	defer func() { _, _, _ = syscall.Syscall(syscall.SYS_MUNMAP, address, 1, 0) }()
	mappings, err := Self().Mappings()
	for _, m := range mappings {
		if m.Start == uint64(address) {
			return m.File, nil
		}
	}
	return FileID{}, fmt.Errorf("cannot read memward's own mappings: %w", err)
}
