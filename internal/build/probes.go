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
