package main

// subject is a program of bench/programs, and how to work it. Scripts run at the top of its tree.
// $CC is the compiler, the object of DIR/NAME.c is $OBJ/DIR/NAME.c.o, and the files of workloads/ are in $WORKLOADS.
type subject struct {
	name string
	// sources matches the units that link takes. That makes $OBJ/prog.
	sources, link string
	// train gives the profile. measure is other work, and prints the same in every build.
	train, measure string
	// build makes and tests a fresh copy with its own build system, given $CC and $CXX.
	build string
}

// chess has the engine search to a depth after some moves. Its xboard front end sometimes hangs as it starts, and
// under UCI "quit" crashes, so a bad position ends it: that calls exit, which saves the profile.
const chess = `search() {
		rm -f $OBJ/answers; mkfifo $OBJ/answers
		{ exec 3<$OBJ/answers
			printf 'position startpos moves %s\ngo depth %s\n' "$2" $1
			sed -n '/^bestmove/{p;q}' <&3 >$OBJ/move; echo 'position fen ?'; cat <&3 >/dev/null; } | $OBJ/prog --uci >$OBJ/answers || true
		grep . $OBJ/move
	}
	`

func subjects() []subject {
	const sizes = `sizes() { echo "data; param rows := $1; param columns := $2; param entries := $3; end;" >$OBJ/sizes; }; `
	return []subject{{
		name: "bzip2", sources: `^(bzip2|bzlib|blocksort|huffman|crctable|randtable|compress|decompress)\.c$`,
		link:    "$CC $OBJ/*.o -o $OBJ/prog",
		train:   "cat *.c *.h sample?.ref | $OBJ/prog -5 | $OBJ/prog -d | cksum",
		measure: "cat /usr/include/*.h /usr/include/linux/*.h | $OBJ/prog -9 | $OBJ/prog -d | cksum",
		// Debian's makefile would link the system's library.
		build: `make CC="$CC" libbz2.a bzip2.o; $CC bzip2.o libbz2.a -o bzip2; make -o bzip2 test`,
	}, {
		name: "lua", link: "$CC $OBJ/src/*.o -lm -ldl -o $OBJ/prog",
		train: "$OBJ/prog $WORKLOADS/train.lua", measure: "$OBJ/prog $WORKLOADS/measure.lua",
		// The source package has no test suite.
		build: `echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >src/lua5.4-deb-multiarch.h
			(cd src; $CC -O2 -std=gnu99 -DLUA_USE_LINUX $(ls *.c | grep -v luac.c) -lm -ldl -o lua)
			src/lua $WORKLOADS/train.lua | grep '^92'`,
	}, {
		name: "hmmer2", sources: `^src/(hmmsearch|[^h].*|histogram|hmmio)\.c$`,
		link:    "$CC $OBJ/src/*.o $(pkg-config --libs libsquid) -lm -o $OBJ/prog",
		train:   "$OBJ/prog testsuite/fn3.hmm testsuite/titin.fa | cksum",
		measure: "for i in 1 2 3 4 5 6 7 8 9 10; do cat tutorial/globins630.fa; done >$OBJ/proteins; $OBJ/prog tutorial/rrm.hmm $OBJ/proteins | grep -v $OBJ | cksum",
		build:   `./configure CFLAGS='-O2 -Wno-implicit-function-declaration'; make -C src all module; make -C testsuite; make check | tee check.log; grep 'All .* passed' check.log`,
	}, {
		name: "gnuchess", link: "$CC --driver-mode=g++ $(find $OBJ/src -name '*.o') -lpthread -o $OBJ/prog",
		train:   chess + "search 7 'd2d4 g8f6 c2c4 e7e6'",
		measure: chess + "search 9 'e2e4 e7e5 g1f3 b8c6 f1b5'",
		// The source package has no test suite.
		build: chess + `autoreconf -fi; ./configure CXXFLAGS='-O2 -std=gnu++14' --disable-nls --without-readline; make -C src
			cp src/gnuchess $OBJ/prog; search 7 'f2f3 e7e5 g2g4' | grep 'd8h4'`,
	}, {
		name: "glpk", link: "$CC -O2 -Isrc examples/glpsol.c $(find $OBJ/src -name '*.o') -lm -o $OBJ/prog",
		train:   sizes + "sizes 300 500 4; $OBJ/prog --seed 2 --dual -m $WORKLOADS/packing.mod -d $OBJ/sizes -y $OBJ/value >/dev/null; $OBJ/prog -m examples/gap.mod >/dev/null",
		measure: sizes + "sizes 900 1500 6; $OBJ/prog --seed 1 -m $WORKLOADS/packing.mod -d $OBJ/sizes -y $OBJ/value >/dev/null; cat $OBJ/value",
		build:   "./configure --disable-static CFLAGS=-O2; make; make check | tee check.log; grep 'OPTIMAL LP SOLUTION FOUND' check.log",
	}, {
		name:  "tinyxml2",
		build: "mkdir -p resources/out; cmake -B build -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON; cmake --build build; ctest --test-dir build --no-tests=error",
	}}
}
