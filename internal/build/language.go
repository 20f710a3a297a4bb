package build

import (
	"path/filepath"
	"slices"
)

// Language is what a unit is written in, named as by clang's -x.
type Language string

// The languages of a plan's units.
const (
	C   Language = "c"
	CXX Language = "c++"
	IR  Language = "ir" // .bc or .ll: read Unit.Source as it is, without compiling

	assembler Language = "assembler"
	foreign   Language = "foreign" // precompiled headers, Fortran, Objective-C and the like
)

// languageOf gives the language of a file by its name, or "" if it is not source.
func languageOf(path string) Language {
	switch filepath.Ext(path) {
	case ".c", ".i":
		return C
	case ".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP", ".ii":
		return CXX
	case ".bc", ".ll":
		return IR
	case ".s", ".S", ".sx", ".asm":
		return assembler
	}
	return ""
}

// languageNamed gives the language for a value of -x.
func languageNamed(name string) Language {
	switch name {
	case "none":
		return ""
	case "c", "cpp-output":
		return C
	case "c++", "c++-cpp-output":
		return CXX
	case "assembler", "assembler-with-cpp":
		return assembler
	}
	return foreign
}

// IsCode reports whether a file's name is that of a source file or header.
func IsCode(path string) bool {
	return languageOf(path) != "" || slices.Contains([]string{".h", ".hh", ".hpp", ".hxx"}, filepath.Ext(path))
}
