package code

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sample = `/* void hidden() { */
#define OPEN(x) \
	do {
static int table[] = { f(1), 2 };
API(void) first(int a,
                int b) __acquires(lock)
{
#if A
	if (a) {
#else
	if (b) {
#endif
		puts("}"); // count
	}
}
namespace n {
struct Box {
	Box(int n) : size(n) {
	}
	int get() const { return size; }
};
void Box::put(int (*f)(int)) { size = 1; }
}
`

func TestFunctions(t *testing.T) {
	want := []Function{{"first", 5, 7, 15}, {"Box", 18, 18, 19}, {"get", 20, 20, 20}, {"Box::put", 22, 22, 22}}
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		if got := Parse([]byte(text)).Functions; !slices.Equal(got, want) {
			t.Error(got)
		}
	}
}

func TestShortName(t *testing.T) {
	for _, name := range []string{"get", "a::B::get(int) const", "(anonymous namespace)::get", "Box<std::string>::get()", "int n::get<std::string>(int)"} {
		if got := ShortName(name); got != "get" {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestTreeIsConfinedAndChecksClaims(t *testing.T) {
	top := t.TempDir()
	for _, path := range []string{"secret.c", "src/a/x.c", "src/b/x.c", "src/.git/y.c", "src/key.pem"} {
		if path = filepath.Join(top, path); os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(sample), 0o666) != nil {
			t.Fatal(path)
		}
	}
	if err := os.Symlink("../secret.c", filepath.Join(top, "src/link.c")); err != nil {
		t.Fatal(err)
	}
	tree, err := Open(filepath.Join(top, "src"), []string{"/build=b"})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"/ci/a/x.c": "a/x.c", "/build/x.c": "b/x.c", "x.c": "", "../secret.c": "", top + "/secret.c": "", "link.c": "", ".git/y.c": "", "key.pem": ""} {
		if got := tree.Relative(tree.Find(path)); got != want {
			t.Errorf("%s gives %q", path, got)
		}
	}
	if place, err := tree.Check("a/x.c", 22, "put", "size"); err != nil || place.Column != 32 {
		t.Error(place, err)
	}
	for line, claim := range map[int][2]string{22: {"get", "size"}, 13: {"first", "count"}, 9: {"first", ""}, 99: {"first", "a"}} {
		if _, err := tree.Check("a/x.c", line, claim[0], claim[1]); err == nil {
			t.Error("accepted:", line, claim)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse([]byte(text))
		for _, function := range file.Functions {
			if function.First < 1 || function.First > function.Body || function.Body > function.Last || function.Last > len(file.lines) {
				t.Error(function)
			}
		}
	})
}
