package programs

// Program is a real program, and how to build it. Commands are shell scripts, run at the top of its tree.
type Program struct {
	Name      string
	Package   string // Debian's source package
	Configure string
	Build     string // what this compiles is what gets analysed
	Workload  *Workload
}

// Workload says how to run a program whose units were compiled with other flags.
// $CC has those flags, the object of DIR/NAME.c is $OBJ/DIR/NAME.c.o, and the files of workloads/ are in $WORKLOADS.
type Workload struct {
	Setup string // once
	Link  string // after each change
	Test  string // its exit code is ignored
}

const (
	configure   = "./configure CFLAGS=-O0 "
	reconfigure = "autoreconf -fi; " + configure
)

// All gives the programs, the small ones first.
func All() []Program {
	return []Program{
		{"cjson", "cjson", "", "make static", &Workload{
			// Each test includes its own cJSON.c: the library, linked first, overrides its public functions.
			Setup: `$CC -c tests/unity/src/unity.c -o $OBJ/unity.test.o
				for t in parse_examples parse_with_opts compare_tests cjson_add readme_examples minify_tests \
					misc_tests json_patch_tests old_utils_tests misc_utils_tests; do
					$CC -c -Dmain=$t tests/$t.c -o $OBJ/$t.test.o
					calls="$calls int $t(void); $t();"
				done
				echo "int main(void) { $calls }" | $CC -c -xc - -o $OBJ/main.test.o`,
			Link: "$CC -Wl,--allow-multiple-definition $OBJ/*.c.o $OBJ/*.test.o -lm -o $OBJ/tests",
			Test: "cd tests; $OBJ/tests",
		}},
		{"bzip2", "bzip2", "", "make libbz2.a bzip2.o bzip2recover", &Workload{
			Link: "$CC $(ls $OBJ/*.o | grep -v recover) -o $OBJ/bzip2",
			Test: `head -c 20000 sample1.ref >$OBJ/text; head -c 12000 sample3.ref >$OBJ/repeats; cp sample3.bz2 $OBJ; cd $OBJ
				./bzip2 -1 -f text repeats; ./bzip2 -d -f text.bz2; ./bzip2 -t -s repeats.bz2 sample3.bz2`,
		}},
		// global_foo.c is a copy of global.c for a helper of the build.
		{"bc", "bc", reconfigure, "make -C lib && make -C bc && make -C dc && rm bc/global_foo.c", &Workload{
			Link: "$CC $OBJ/bc/*.o $OBJ/lib/*.o -o $OBJ/bc.run; $CC $OBJ/dc/*.o $OBJ/lib/*.o -o $OBJ/dc.run",
			Test: "$OBJ/bc.run -l Test/array.b Test/arrayp.b Test/aryprm.b $WORKLOADS/bc.b; $OBJ/dc.run $WORKLOADS/dc.dc",
		}},
		{"make", "make-dfsg", reconfigure + "--disable-nls --without-guile", "make -C lib && make make", &Workload{
			Link: "ar rc $OBJ/lib.a $OBJ/lib/*.o; $CC $OBJ/src/*.o $OBJ/lib.a -ldl -o $OBJ/make",
			Test: `rm -rf $OBJ/run; mkdir -p $OBJ/run/src; cd $OBJ/run; touch src/a.c src/b.c src/a.h
				../make -f $WORKLOADS/make.mk -I src -k -p GIVEN=1 --eval 'EARLY = 1'`,
		}},
		// Debian's makefile builds every file as both C and C++.
		{"lua", "lua5.4", `echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >src/lua5.4-deb-multiarch.h`,
			"cd src && cc -std=gnu99 -DLUA_COMPAT_5_3 -DLUA_USE_LINUX $(ls *.c | grep -v luac.c) -lm -ldl -o lua", nil},
		// Debian removes the manual, which "all" and automake need: keep the makefile, and make only the program and its headers.
		{"bison", "bison", configure + `--disable-nls
			echo 'headers: $(filter lib/%,$(BUILT_SOURCES))' | make -o Makefile -f Makefile -f - headers`,
			"make -o Makefile src/bison", &Workload{
				Link: "ar rc $OBJ/lib.a $(find $OBJ/lib -name '*.o'); $CC $OBJ/src/*.o $OBJ/lib.a -o $OBJ/bison",
				Test: `export BISON_PKGDATADIR=data
					$OBJ/bison --report=all --graph --xml --header -o $OBJ/out.c examples/c/bistromathic/parse.y
					$OBJ/bison -Wall -Wcounterexamples -Dlr.type=ielr -o $OBJ/out.c $WORKLOADS/bison.y`,
			}},
		{"grep", "grep", reconfigure + "--disable-nls", "make -C lib && make -C src", nil},
		{"libxml2", "libxml2", reconfigure + "--disable-shared --without-python", "make libxml2.la xmllint", nil},
		{"glpk", "glpk", configure + "--disable-shared", "make -C src", nil},
		{"hmmer2", "hmmer2", configure, "make -C src", nil},
		{"gnuchess", "gnuchess", reconfigure + "CXXFLAGS='-O0 -std=gnu++14' --disable-nls --without-readline", "make -C src", nil},
		{"tinyxml2", "tinyxml2", "", "make staticlib", nil},
		{"leveldb", "leveldb", "cmake -B build -DLEVELDB_BUILD_TESTS=OFF -DLEVELDB_BUILD_BENCHMARKS=OFF", "make -C build leveldb", nil},
	}
}
