package build

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFlagsThatAreKept(t *testing.T) {
	for line, want := range map[string]string{
		"gcc -D A -U B -I inc -isystem sys -funsigned-char -m32 -pthread":  "-DA -UB -Iinc -isystem sys -funsigned-char -m32 -pthread",
		"gcc -O2 -g3 -Wall -MD -MT x.c -MF x.d -Wa,-al=x.lst -Xlinker y.c": "",
		"gcc -Wp,-D_FORTIFY_SOURCE=2,-DKEPT,-MMD,x.d":                      "-DKEPT",
		"gcc -std=gnu23 -specs=hardened -B tools":                          "-std=gnu2x",
		"clang -Xclang -load -Xclang x.so -Xclang -fno-pch-timestamp":      "-Xclang -fno-pch-timestamp",
		"clang -Xclang -include-pch -Xclang x.pch -fpass-plugin=x.so":      "",
		"sccache distcc arm-none-eabi-gcc-12.2 -mthumb":                    "--target=arm-none-eabi -mthumb",
		"afl-gcc -DA": "-DA",
	} {
		units, _, err := command{dir: "/p", args: strings.Fields(line + " -c a.c")}.interpret()
		if err != nil || len(units) != 1 || strings.Join(units[0].Flags, " ") != want {
			t.Errorf("%s gives %+v, %v; want the flags %q", line, units, err, want)
		}
	}
}

func TestCommandsThatMakeNoCode(t *testing.T) {
	for _, line := range []string{
		"gcc -E a.c", "gcc -MM a.c", "gcc -fsyntax-only a.c", "gcc --version", "gcc -x c -c -", "gcc -c a.c -o /dev/null",
		"gcc -x c -c /dev/null", "ccache -s", "ar x liba.a a.o", "ar t liba.a",
	} {
		if units, link, err := (command{dir: "/p", args: strings.Fields(line)}).interpret(); units != nil || link != nil || err != nil {
			t.Errorf("%s gives %v, %v, %v", line, units, link, err)
		}
	}
}

func TestCrossCompilerBringsItsSysroot(t *testing.T) {
	p := newProject(t, files{"sdk/riscv64-acme-linux-gnu/sysroot/usr/include/board.h": "", "a.c": "#include <board.h>\nint x;"})
	p.write(files{databaseName: `[{"file": "a.c", "command": "sdk/bin/riscv64-acme-linux-gnu-gcc -c a.c"}]`})
	code, _ := p.compile(p.load(Request{Database: "."}))
	wantText(t, code, `"lp64d"`)
}

func FuzzCommandLine(f *testing.F) {
	f.Add("ccache gcc -Wp,-MD,x -I inc -include a.h -Xclang -load -x c++ -c a.c -o a.o")
	f.Add("ar --plugin p rcs liba.a a.o")
	f.Add("cc a.o -L. -lm -Wl,x.a -o")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, line string) {
		units, link, _ := command{dir: dir, args: strings.Split(line, " ")}.interpret()
		for _, unit := range units {
			if !filepath.IsAbs(unit.Source) || !filepath.IsAbs(unit.Object) {
				t.Errorf("relative path in %+v", unit)
			}
		}
		if link != nil && len(link.Inputs) == 0 {
			t.Errorf("link without inputs: %+v", link)
		}
	})
}

func FuzzShellLine(f *testing.F) {
	f.Add(`: && cd "a b" && X=1 cc -c 'a.c' > log 2>&1 || true`)
	f.Fuzz(func(t *testing.T, line string) {
		commands, _ := splitShell("/p", line)
		for _, c := range commands {
			if len(c.args) == 0 || !filepath.IsAbs(c.dir) || slices.Contains(c.args, "&&") {
				t.Errorf("malformed command %+v", c)
			}
		}
	})
}

func FuzzResponseFile(f *testing.F) {
	f.Add([]byte("-DA \"b c\"\r\n@self @other"))
	f.Add([]byte("\xff\xfe-\x00c\x00"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(filepath.Join(dir, "self"), text, 0o600); err != nil {
			t.Fatal(err)
		}
		if words, _ := expandResponseFiles(dir, []string{"@self"}); slices.Contains(words, "@self") {
			t.Errorf("left unexpanded: %q", words)
		}
	})
}

func FuzzDependencies(f *testing.F) {
	f.Add("/a b/$c#.h")
	f.Fuzz(func(t *testing.T, path string) {
		got := parseDependencies("unit: a.c \\\n  " + strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace(path) + "\n")
		expressible := path != "" && !strings.ContainsAny(path, "\x00\n\\")
		if expressible && !slices.Equal(got, []string{"a.c", path}) {
			t.Errorf("%q is read as %q", path, got)
		}
	})
}

func FuzzDiagnostics(f *testing.F) {
	f.Add("clang: error: unknown argument '-fa'; did you mean '-fb'?\nerror: unknown target CPU 'x'\n")
	flags := []string{"-fa", "-fb", "-march=x"}
	f.Fuzz(func(t *testing.T, output string) {
		// Were a flag refused that was never given, compiling would be retried for ever.
		for flag := range refusedFlags(output, flags) {
			if !slices.Contains(flags, flag) {
				t.Errorf("refused %q", flag)
			}
		}
	})
}
