package build

import (
	"slices"
	"strings"
)

// recordVersion changes whenever stored records would be misread. One of another version is ignored.
const recordVersion = 1

// Record is what a build did. Store it as JSON between captures.
type Record struct {
	Version int    `json:"version"`
	Units   []Unit `json:"units"`
	Links   []Link `json:"links"`
}

// Link is a run of the linker or the archiver. Paths are absolute, with symbolic links resolved.
type Link struct {
	Output  string   `json:"output"`
	Inputs  []string `json:"inputs"`
	Archive bool     `json:"archive,omitempty"`

	extends bool // ar found the archive there, and kept its other members
}

// add records what a command makes.
func (r *Record) add(c command) error {
	units, link, err := c.interpret()
	r.Units = append(r.Units, units...)
	if link != nil {
		r.addLink(*link)
	}
	return err
}

func (r *Record) addLink(link Link) {
	i := slices.IndexFunc(r.Links, func(old Link) bool { return old.Output == link.Output })
	if i < 0 {
		r.Links = append(r.Links, link)
		return
	}
	if old := r.Links[i]; link.extends {
		link.Inputs = withoutRepeats(slices.Concat(old.Inputs, link.Inputs))
		link.extends = old.extends
	}
	r.Links[i] = link
}

// product gives the file that stays on disk when the unit has been built.
func (u Unit) product() string {
	path, _, _ := strings.Cut(u.Object, temporaryObjectMark)
	return path
}

func withoutRepeats[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
