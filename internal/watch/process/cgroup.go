package process

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// Cgroups is the hierarchies that are mounted here.
type Cgroups []*procfs.MountInfo

// MountedCgroups may be none.
func MountedCgroups() Cgroups {
	mounts, _ := procfs.GetMounts() // without them, only the machine's memory is a limit
	return slices.DeleteFunc(mounts, func(m *procfs.MountInfo) bool { return m.FSType != "cgroup" && m.FSType != "cgroup2" })
}

// Find gives the directory of a cgroup, which is named by that or as /proc/PID/cgroup has it.
func (c Cgroups) Find(name string) (string, error) {
	candidates := []string{name}
	for _, mount := range c {
		candidates = append(candidates, filepath.Join(mount.MountPoint, name))
	}
	candidates = slices.DeleteFunc(candidates, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "cgroup.procs"))
		return err != nil
	})
	if len(candidates) == 0 {
		return "", fmt.Errorf("there is no cgroup %s\n  Name its directory, or its path as /proc/PID/cgroup has it, such as /system.slice/redis-server.service", name)
	}
	return filepath.Abs(candidates[max(0, slices.IndexFunc(candidates, func(dir string) bool { return Members(dir) != nil }))])
}

// Members lists the processes in a cgroup's directory, and in those under it.
func Members(dir string) (members []ID) {
	_ = filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error { // cgroups come and go
		if err == nil && entry.IsDir() {
			members = append(members, readIDs(filepath.Join(path, "cgroup.procs"))...)
		}
		return nil
	})
	return members
}

// Memory is a limit, and what counts against it and cannot be reclaimed.
type Memory struct{ Used, Limit uint64 }

// Left is what may yet be used.
func (m Memory) Left() uint64 { return m.Limit - min(m.Used, m.Limit) }

// Memory gives the limit that a process is nearest to: the machine's, its cgroup's or that of one above.
func (c Cgroups) Memory(id ID) Memory {
	nearest := machineMemory()
	for _, place := range c.placesOf(id) {
		for dir := place.dir; strings.HasPrefix(dir, place.top); dir = filepath.Dir(dir) {
			if m := cgroupMemory(dir); m.Limit > 0 && (m.Left() < nearest.Left() || nearest.Limit == 0) {
				nearest = m
			}
			if dir == place.top {
				break
			}
		}
	}
	return nearest
}

type place struct{ top, dir string }

func (c Cgroups) placesOf(id ID) (places []place) {
	p, err := id.open()
	if err != nil {
		return nil
	}
	groups, _ := p.Cgroups() // it may have gone
	for _, group := range groups {
		for _, mount := range c {
			_, hasMemory := mount.SuperOptions["memory"]
			isIts := mount.FSType == "cgroup2" && group.HierarchyID == 0 || hasMemory && slices.Contains(group.Controllers, "memory")
			if inside, err := filepath.Rel(mount.Root, group.Path); isIts && err == nil && filepath.IsLocal(inside) {
				places = append(places, place{mount.MountPoint, filepath.Join(mount.MountPoint, inside)})
			}
		}
	}
	return places
}

func machineMemory() Memory {
	numbers := readNumbers("/proc/meminfo")
	return Memory{(numbers["MemTotal:"] - numbers["MemAvailable:"]) << 10, numbers["MemTotal:"] << 10}
}

// cgroupMemory has no Limit if the cgroup has none.
func cgroupMemory(dir string) Memory {
	for _, version := range []struct{ limit, private, shared string }{{"memory.max", "anon", "shmem"}, {"memory.limit_in_bytes", "total_rss", "total_shmem"}} {
		text, _ := os.ReadFile(filepath.Join(dir, version.limit)) // it is of the other version
		if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 62); err == nil {
			numbers := readNumbers(filepath.Join(dir, "memory.stat"))
			return Memory{numbers[version.private] + numbers[version.shared], limit}
		}
	}
	return Memory{}
}

func readNumbers(path string) map[string]uint64 {
	content, _ := os.ReadFile(path) // then all are 0
	numbers := map[string]uint64{}
	for line := range strings.Lines(string(content)) {
		if words := strings.Fields(line); len(words) > 1 {
			numbers[words[0]], _ = strconv.ParseUint(words[1], 10, 64)
		}
	}
	return numbers
}
