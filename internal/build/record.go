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
	// Libraries are those of the system, as -lNAME.
	Libraries []string `json:"libraries,omitempty"`
	// Transient marks a helper program that the build deletes after use. It is
	// remembered all the same, so that later scans agree with the first.
	Transient bool `json:"transient,omitempty"`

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

// complete adds what another record knows of files that this one does not make.
func (r *Record) complete(other *Record) {
	made := r.products()
	for _, unit := range other.Units {
		if !made[unit.product()] {
			r.Units = append(r.Units, unit)
		}
	}
	position := map[string]int{}
	for i, link := range r.Links {
		position[link.Output] = i
	}
	for _, link := range other.Links {
		if i, known := position[link.Output]; !known {
			r.Links = append(r.Links, link)
		} else if own := &r.Links[i]; own.extends {
			own.Inputs = withoutRepeats(slices.Concat(link.Inputs, own.Inputs))
		}
	}
}

// products gives the files that the record's commands make.
func (r *Record) products() map[string]bool {
	made := map[string]bool{}
	for _, unit := range r.Units {
		made[unit.product()] = true
	}
	for _, link := range r.Links {
		made[link.Output] = true
	}
	return made
}

// stillBuilt gives the part of the record whose sources and results are on disk now.
func (r *Record) stillBuilt() *Record {
	inUse := r.linkedInto(func(l Link) bool { return l.Transient || exists(l.Output) })
	return &Record{
		Units: slices.DeleteFunc(slices.Clone(r.Units), func(u Unit) bool {
			return u.Text == nil && !exists(u.Source) || !inUse[u.Object] && !exists(u.product())
		}),
		Links: slices.DeleteFunc(slices.Clone(r.Links), func(l Link) bool { return !inUse[l.Output] }),
	}
}

// linkedInto gives the outputs of the chosen links, and all that goes into them.
func (r *Record) linkedInto(chosen func(Link) bool) map[string]bool {
	inputsOf := map[string][]string{}
	for _, link := range r.Links {
		inputsOf[link.Output] = link.Inputs
	}
	reached := map[string]bool{}
	for _, link := range r.Links {
		if chosen(link) {
			walkInputs(inputsOf, link.Output, reached, func(string) {})
		}
	}
	return reached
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
