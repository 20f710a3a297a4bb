package main

import "slices"

// program is one of Debian's source packages, as every contestant builds and runs it.
type program struct {
	name, source string
	// configure runs once, at the top of the tree. $REPOSITORY is memward's.
	configure string
	// units and flags are in make's language.
	units, flags string
	args         []string
	// seeds are folders of the repository.
	seeds []string
	// encoder turns the text of a seed or a trigger into an input.
	encoder string
	bugs    []bug
}

const (
	buildCommand = "make -s -f race.mk"
	executable   = "racer"
	// harmless takes from scripts the libraries that write files and run programs.
	harmless = "os, io, package, require, debug = nil"
)

// makefile builds the program alone with $CC. AFL++ defines the macro, so all need it to have the same code.
func (p program) makefile() string {
	return "LEVEL = -O1\nCFLAGS = $(LEVEL) -g -w -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION " + p.flags +
		"\nOBJECTS = $(patsubst %.c,%.o," + p.units + ")\n" +
		executable + ": $(OBJECTS)\n\t$(CC) $(CFLAGS) $(OBJECTS) -lm -o $@\n$(OBJECTS): $(wildcard *.h)\n"
}

func allPrograms() []program {
	return []program{{
		name: "cjson", source: "cjson",
		configure: `cp "$REPOSITORY/bench/fuzz/c/cjson.c" driver.c`,
		units:     "driver.c cJSON.c", flags: "-I. -DPROGRAM",
		args:  []string{"@@"},
		seeds: []string{"bench/fuzz/seeds/json"},
		bugs:  cjsonBugs(),
	}, {
		name: "bzip2", source: "bzip2",
		units: "blocksort.c huffman.c crctable.c randtable.c compress.c decompress.c bzlib.c bzip2.c", flags: "-D_FILE_OFFSET_BITS=64",
		args:  []string{"-dc", "@@"},
		seeds: []string{"bench/check/seeds/text"}, encoder: "bzip2 -9",
		bugs: bzip2Bugs(),
	}, {
		name: "bc", source: "bc",
		// Its own build generates the parser and the library of mathematics.
		configure: "autoreconf -fi; ./configure CFLAGS=-O0; make -C lib; make -C bc; rm bc/*.o lib/*.o lib/*.a bc/bc bc/global_foo.c",
		units:     "$(addprefix bc/,main.c bc.c scan.c execute.c load.c storage.c util.c global.c warranty.c) lib/number.c",
		flags:     "-DHAVE_CONFIG_H -I. -Ih -Ibc",
		args:      []string{"-q", "@@"},
		seeds:     []string{"bench/check/seeds/bc"},
		bugs:      bcBugs(),
	}, {
		name: "lua", source: "lua5.4",
		configure: `echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >src/lua5.4-deb-multiarch.h`,
		units:     "$(filter-out src/luac.c,$(wildcard src/*.c))",
		args:      []string{"-e", harmless, "@@"},
		seeds:     []string{"bench/fuzz/seeds/lua"},
		bugs:      luaBugs(),
	}, {
		name: "libxml2", source: "libxml2",
		configure: `autoreconf -fi; ./configure --disable-shared --disable-dependency-tracking \
			--without-python --without-zlib --without-lzma --without-icu --without-http --without-ftp`,
		units: "$(filter-out test%.c run%.c trio%.c xmlcatalog.c,$(wildcard *.c))", flags: "-DHAVE_CONFIG_H -D_REENTRANT -I. -Iinclude -pthread",
		args:  []string{"@@"},
		seeds: []string{"bench/fuzz/seeds/xml", "bench/check/seeds/xml"},
		bugs:  libxml2Bugs(),
	}}
}

func programNames() (names []string) {
	for _, p := range allPrograms() {
		names = append(names, p.name)
	}
	return names
}

func programNamed(name string) program { return allPrograms()[slices.Index(programNames(), name)] }
