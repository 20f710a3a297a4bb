package folder

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Origin is where an entry of the queue comes from.
type Origin struct {
	// Seed is the name of a seed's file. Otherwise Parent is the id of the entry that Stage changed.
	Seed, Stage string
	Parent      int
	ExitCode    int
	// NewEdges says that it reached an edge that no earlier entry had, and not only a new count.
	NewEdges bool
}

// NameEntry gives a new entry its id and its file's name, which follows AFL++'s.
func (f *Folder) NameEntry(o Origin) (id int, name string) {
	f.mutex.Lock()
	id = f.nextEntry
	f.nextEntry++
	f.mutex.Unlock()
	name = fmt.Sprintf("id:%06d,src:%06d,op:%s", id, o.Parent, o.Stage)
	if o.Seed != "" {
		plain := regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(o.Seed, "_")
		name = fmt.Sprintf("id:%06d,orig:%s", id, plain[:min(len(plain), 64)])
	}
	if name += ",res:ok"; o.ExitCode != 0 {
		name = strings.TrimSuffix(name, "ok") + "exit" + strconv.Itoa(o.ExitCode)
	}
	if o.NewEdges {
		name += ",+cov"
	}
	return id, name
}

// SaveEntry writes an entry, or replaces it with a shorter one.
func (f *Folder) SaveEntry(name string, input []byte) error { return f.write(input, queueDir, name) }

// Queued is a file of the queue. One that a user has put there has an ID of -1.
type Queued struct {
	Path      string
	ID, Depth int
}

// Queue lists what earlier runs have saved.
func (f *Folder) Queue() (queue []Queued) {
	depths, source := map[int]int{}, regexp.MustCompile(`,src:(\d+)`)
	for _, name := range f.names(queueDir) {
		q := Queued{Path: f.path(queueDir, name), ID: -1}
		if id, ok := idOf(name); ok {
			if q.ID = id; source.MatchString(name) {
				parent, _ := strconv.Atoi(source.FindStringSubmatch(name)[1]) // too many digits name no entry
				q.Depth = depths[parent] + 1
			}
			depths[id] = q.Depth
		}
		if name[0] != '.' {
			queue = append(queue, q)
		}
	}
	return queue
}

// Entries gives the paths of an output folder's queue, which need not be open.
func Entries(dir string) (paths []string) {
	for _, q := range (&Folder{Path: dir}).Queue() {
		paths = append(paths, q.Path)
	}
	return paths
}
