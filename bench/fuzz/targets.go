package main

import "slices"

// source is one of Debian's source packages. Its script builds with $CC and $CFLAGS, and puts programs in $BIN.
// $C holds the files of c/. $ENGINE is the flag that gives a harness its main, or is empty if the build has none.
type source struct{ name, script string }

// target is a program to fuzz.
type target struct {
	name   string
	source source
	// args follow the program. Without @@ it reads standard input.
	args []string
	// seeds names a folder of raw seeds.
	seeds string
	// judge is the program that the neutral build runs in place of a harness.
	judge string
}

const jobs = " -j$(nproc) "

func targets() []target {
	cjson := source{"cjson", `$CC $CFLAGS -I. -DPROGRAM $C/cjson.c cJSON.c -lm -o $BIN/cjson-file
		[ -z "$ENGINE" ] || $CC $CFLAGS $ENGINE -I. $C/cjson.c cJSON.c -lm -o $BIN/cjson`}
	lua := source{"lua5.4", `cd src; echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >lua5.4-deb-multiarch.h
		$CC $CFLAGS $(ls *.c | grep -v luac.c) -lm -o $BIN/lua`}
	libxml2 := source{"libxml2", `autoreconf -fi
		./configure --disable-shared --without-python --without-zlib --without-lzma --without-icu --without-http --without-ftp
		make` + jobs + `xmllint; cp xmllint $BIN`}
	binutils := source{"binutils", `./configure --disable-shared --disable-nls --disable-werror --disable-gdb --disable-gprofng \
			--disable-ld --disable-gas --disable-libctf --disable-plugins --without-zstd --without-debuginfod --with-system-zlib
		make` + jobs + `MAKEINFO=true all-binutils
		cd binutils; cp readelf objdump $BIN; cp nm-new $BIN/nm; cp cxxfilt $BIN/c++filt`}
	jpeg := source{"libjpeg-turbo", `cmake -B out -DENABLE_SHARED=OFF -DWITH_SIMD=OFF -DWITH_TURBOJPEG=OFF
		make -C out` + jobs + `djpeg-static; cp out/djpeg-static $BIN/djpeg`}
	tcpdump := source{"tcpdump", `./configure --without-crypto --without-cap-ng; make` + jobs + `tcpdump; cp tcpdump $BIN`}
	png := source{"libpng1.6", `cp scripts/pnglibconf.h.prebuilt pnglibconf.h
		$CC $CFLAGS -I. $(ls png*.c | grep -v pngtest) contrib/libtests/readpng.c -lz -lm -o $BIN/readpng`}
	mujs := source{"mujs", `$CC $CFLAGS one.c main.c -lm -o $BIN/mujs`}
	// The peer does not confine its targets, so scripts lose the libraries that write files and run programs.
	const harmless = "os, io, package, require, debug = nil"
	return []target{
		{name: "cjson", source: cjson, seeds: "json", judge: "cjson-file"},
		{name: "cjson-file", source: cjson, seeds: "json", args: []string{"@@"}},
		{name: "lua", source: lua, seeds: "lua", args: []string{"-e", harmless, "@@"}},
		{name: "xmllint", source: libxml2, seeds: "xml", args: []string{"@@"}},
		{name: "readelf", source: binutils, seeds: "elf", args: []string{"-a", "@@"}},
		{name: "c++filt", source: binutils, seeds: "names"},
		{name: "nm", source: binutils, seeds: "elf", args: []string{"-C", "@@"}},
		{name: "objdump", source: binutils, seeds: "elf", args: []string{"-d", "@@"}},
		{name: "djpeg", source: jpeg, seeds: "jpeg", args: []string{"@@"}},
		{name: "tcpdump", source: tcpdump, seeds: "pcap", args: []string{"-nvr", "@@"}},
		{name: "readpng", source: png, seeds: "png"},
		{name: "mujs", source: mujs, seeds: "js", args: []string{"@@"}},
	}
}

func targetNames() (names []string) {
	for _, t := range targets() {
		names = append(names, t.name)
	}
	return names
}

func targetNamed(name string) target { return targets()[slices.Index(targetNames(), name)] }

// judged is the target as the neutral build runs it.
func (t target) judged() target {
	if t.judge != "" {
		return targetNamed(t.judge)
	}
	return t
}
