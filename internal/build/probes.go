package build

import "slices"

// probePath matches the test programs of autoconf, CMake and Meson.
var probePath = newLazyRegexp(`/conftest[^/]*$|/conftest\.dir/|/meson-private/|` +
	`/CMakeFiles/(?:CMakeTmp|CMakeScratch|Check\w+|_CMakeLTOTest-\w+|[\d.]+[^/]*/CompilerId\w+)/|/cmTC_\w+`)

// dropProbes forgets what known configuration tools compiled to test the machine.
func (r *Record) dropProbes() {
	r.Units = slices.DeleteFunc(r.Units, func(u Unit) bool {
		return probePath.MatchString(u.Source) || probePath.MatchString(u.product())
	})
	r.Links = slices.DeleteFunc(r.Links, func(l Link) bool { return probePath.MatchString(l.Output) })
}

// dropUnnamedProbes forgets the probes of hand-written configure scripts. Like
// generated code, their source is gone; unlike it, they left no result, and are
// not part of a program that 'make clean' removed.
func (r *Record) dropUnnamedProbes() {
	ofProject := map[string]bool{}
	for _, unit := range r.Units {
		if unit.Text == nil && exists(unit.Source) {
			ofProject[unit.Object] = true
		}
	}
	lasting := r.linkedInto(func(l Link) bool { return exists(l.Output) })
	cleanedAway := func(object string) bool { return ofProject[object] && !lasting[object] }
	for i, link := range r.Links {
		r.Links[i].Transient = len(lasting) > 0 && !lasting[link.Output]
	}
	inUse := r.linkedInto(func(l Link) bool { return lasting[l.Output] || slices.ContainsFunc(l.Inputs, cleanedAway) })
	r.Units = slices.DeleteFunc(r.Units, func(u Unit) bool {
		return !ofProject[u.Object] && !inUse[u.Object] && !exists(u.product())
	})
	r.Links = slices.DeleteFunc(r.Links, func(l Link) bool { return !inUse[l.Output] })
}
