package crash

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func scan(t testing.TB, log string) (reports []Report) {
	t.Helper()
	if err := Scan(strings.NewReader(log), func(r Report) { reports = append(reports, r) }); err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(reports, func(a, b Report) int { return a.Line - b.Line })
	return reports
}

func titles(t testing.TB, log string) (lines []string) {
	for _, r := range scan(t, log) {
		line := r.Tool + ": " + r.Title()
		if len(r.Allocated) > 0 {
			line += ", made in " + NameOf(r.Allocated.PastWrappers()[0])
		}
		lines = append(lines, line)
	}
	return lines
}

func testdata(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// The logs are of testdata/others.c, and of the modules in bench/kernel/faults.
func realLogs() map[string][]string {
	return map[string][]string{
		"valgrind.log": {
			"valgrind: use-after-free read in peek, freed in drop, made in make", "valgrind: heap-buffer-overflow write in poke, made in make",
			"valgrind: double-free in drop, freed in drop, made in make", "valgrind: uninitialized-read in decide, made in make",
			"valgrind: leak in make", "valgrind: null-deref read in peek",
		},
		"valgrind.xml": {"valgrind: use-after-free read in peek, freed in drop, made in make", "valgrind: leak in make", "valgrind: null-deref read in peek"},
		"sanitizers.log": {
			"tsan: data-race write in count", "tsan: deadlock in lock", "tsan: use-after-free read in peek, freed in drop",
			"msan: uninitialized-read in decide, made in make", "ubsan: runtime-error in add", "ubsan: runtime-error in others.c:17",
			"asan: use-after-free read in peek, freed in drop, made in make",
		},
		"gdb.log":       {"gdb: wild-access in peek", "glibc: assertion-failure in check", "glibc: double-free in drop"},
		"glibc.log":     {"glibc: assertion-failure in check", "glibc: double-free: a block is freed a second time"},
		"libfuzzer.log": {"libfuzzer: hang in spin", "libfuzzer: out-of-memory in run", "glibc: assertion-failure in check"},
		"linux.log": {
			"linux: kernel-warning in check_level", "linux: refcount-error in start", "linux: hang in wait_for_reply", "linux: hang in poll_forever",
			"linux: kernel-panic in give_up", "linux: null-deref read in port_send", "linux: wild-access write in journal_append",
			"linux: use-after-free in channel_send", "linux: memory-corruption in job_retire",
			"slub_debug: double-free in request_finish, freed in request_validate, made in start", "slub_debug: heap-buffer-overflow in label_clear, made in label_set",
		},
		"linux-sanitizers.log": {
			"kasan: use-after-free read in channel_send, freed in channel_timeout, made in channel_open", "kasan: heap-buffer-overflow write in label_set, made in label_set",
			"kasan: double-free in request_finish, freed in request_validate, made in start",
			"kfence: use-after-free read in buffer_peek, freed in buffer_drop, made in buffer_guarded", "kmemleak: leak in buffer_fill", "kmemleak: leak in buffer_fill",
		},
	}
}

func wrapped(log string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(log) {
		for len(line) > width+1 && strings.LastIndexByte(line[:width], ' ') > width/3 {
			at := strings.LastIndexByte(line[:width], ' ')
			out.WriteString(line[:at] + "\n")
			line = line[at+1:]
		}
		out.WriteString(line)
	}
	return out.String()
}

func TestEachFormatAsPeoplePasteIt(t *testing.T) {
	for name, want := range realLogs() {
		log := testdata(t, name)
		forms := map[string]string{
			"as printed": log, "with CRLF": strings.ReplaceAll(log, "\n", "\r\n"), "under a title": "It crashed again!\n\n" + log,
			"in colour": strings.ReplaceAll(log, "\n", "\x1b[0m\n\x1b[1;31m"), "with no #": regexp.MustCompile(`#(\d+ )`).ReplaceAllString(log, "$1"),
			"with no times": regexp.MustCompile(`(?m)^\[[ \d.]+\]`).ReplaceAllString(log, ""),
		}
		if name != "valgrind.xml" {
			forms["wrapped and quoted"] = "> " + strings.ReplaceAll(wrapped(log, 72), "\n", "\n> ")
		}
		for _, prefix := range []string{
			"> > ", "Dec 29 10:00:01 host server[812]: ", "Dec  9 10:00:01 host kernel: ", "2026-12-29T10:00:01.1234567Z ", "2026-12-29T10:00:01+0100 host kernel: ",
			"web_1  | ", "12: ", "[Tue Dec 29 10:00:01 2026] ", "<4>", "kern  :warn  : ", "# ", "\t",
		} {
			forms["after "+prefix] = prefix + strings.ReplaceAll(log, "\n", "\n"+prefix)
		}
		for form, text := range forms {
			if got := titles(t, text); !slices.Equal(got, want) {
				t.Errorf("%s, %s:\n%s", name, form, strings.Join(got, "\n"))
			}
		}
	}
}

func TestKernelsDetails(t *testing.T) {
	r := scan(t, testdata(t, "linux.log"))[5]
	if got := fmt.Sprint(*r.Address, r.Modules, len(r.Registers), r.Registers[0].Name); !strings.HasPrefix(r.Kernel, "6.1.") || got != "4 [unbound_queue(OE+) qemu_fw_cfg] 17rsp" {
		t.Errorf("%s on %s", got, r.Kernel)
	}
}

func oops(tag, function string) []string {
	lines := []string{"BUG: kernel NULL pointer dereference, address: 0000000000000008", "Oops: 0000 [#1] SMP", "RIP: 0010:" + function + "+0x1/0x9", "Call Trace:", " ? stale+0x1/0x9", " caller_of_" + function + "+0x2/0x9"}
	for i := range lines {
		lines[i] = "[    1.000000]" + tag + " " + lines[i] + "\n"
	}
	return lines
}

func interleaved(a, b []string) (log string) {
	for i := range a {
		log += a[i] + b[i]
	}
	return log
}

func TestTwoCPUs(t *testing.T) {
	tagged := scan(t, interleaved(oops("[    C0]", "first"), oops("[    C1]", "second")))
	if len(tagged) != 2 || tagged[0].Stack[1].Function != "caller_of_first" || tagged[1].Stack[1].Function != "caller_of_second" {
		t.Errorf("%+v", tagged)
	}
	plain := interleaved(oops("", "first"), oops("", "second"))
	if got := titles(t, plain); !slices.Equal(got, []string{"linux: null-deref in first", "linux: null-deref in second"}) || scan(t, plain)[1].Note == "" {
		t.Errorf("%q", got)
	}
}

func TestOddReports(t *testing.T) {
	const check = "AddressSanitizer: CHECK failed: asan_descriptions.cpp:80 \"((0)) != (0)\" (0x0, 0x0) (tid=1)\n    #0 0x1 in __asan::CheckUnwind() (/a+0x1)\n    #1 0x1 in f /a.c:1\n"
	for name, c := range map[string]struct{ log, want string }{
		"a sanitizer's own failure": {check, "sanitizer: runtime-error in f"},
		"one while it reports":      {"==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\n" + stack("f:1") + check, "asan: use-after-free in f"},
		"a signal's handler":        {"#0  on_crash (n=11) at a.c:1\n#1  <signal handler called>\n#2  0x1 in f (p=0x0) at a.c:2\n#3  0x1 in main () at a.c:3\n", "gdb: runtime-error in f"},
		"all threads": {"Program terminated with signal SIGSEGV, Segmentation fault.\n#0  f () at a.c:2\nThread 2 (LWP 2):\n#0  idle () at a.c:7\n#1  0x1 in run () at a.c:8\n" +
			"Thread 1 (LWP 1):\n#0  f () at a.c:2\n#1  0x1 in main () at a.c:3\n", "gdb: wild-access in f"},
		"a bracket in a string": {"#0  f (s=0x1 \"g(x\") at a.c:3\n3 return *p;\n#1  0x1 in main () at a.c:9\n", "gdb: runtime-error in f"},
		"a telling name":        {"==1==ERROR: AddressSanitizer: heap-buffer-overflow on\n" + stack("nw_backtrace:1 main:2"), "asan: heap-buffer-overflow in nw_backtrace"},
		"only guesses":          {"Call Trace:\n ? dump_stack+0x1/0x9\n ? f+0x1/0x9 [m]\n", "linux: runtime-error in f"},
		"glibc's backtrace":     {"*** Error in `a': free(): invalid pointer: 0x01 ***\n/lib/libc.so.6(+0x777e5)[0x7f01]\n./a(f+0x1e)[0x4005]\n", "glibc: invalid-free in f"},
		"a list in prose":       {"#1 reason\n#2 another one\n1 of them\nSee foo (bar.c:3) for more.\n", ""},
	} {
		if got := strings.Join(titles(t, c.log), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPlainNames(t *testing.T) {
	for want, names := range map[string][]string{
		"main::operator()": {"main::$_0::operator()", "main::{lambda(int)#1}::operator()", "main()::'lambda'(int)::operator()"},
		"ns::Box::put":     {"ns::Box<std::pair<int, char> >::put<2>", "(anonymous namespace)::ns::Box<long>::put", "ns::Box::put[abi:cxx11]"},
		"V::operator<<":    {"V::operator<<", "V<int>::operator<< <char>"},
		"operator<":        {"operator< <int>"},
	} {
		for _, name := range names {
			if got := PlainName(name); got != want {
				t.Errorf("%s: got %s", name, got)
			}
		}
	}
}

func TestCutOffReportIsStillOne(t *testing.T) {
	for name := range realLogs() {
		log := testdata(t, name)
		for end := 0; end < len(log); end += len(log)/40 + 1 {
			if got, most := len(scan(t, log[:end])), len(realLogs()[name]); got > most {
				t.Errorf("%s, cut at %d: %d reports", name, end, got)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	for name := range realLogs() {
		for part := range slices.Chunk([]byte(testdata(f, name)), 3000) {
			f.Add(string(part))
		}
	}
	f.Fuzz(func(t *testing.T, log string) {
		for _, r := range scan(t, log) {
			if severity, _ := r.Gravity(); r.Title() == "" || severity == "" || r.Finding().CWE == 0 {
				t.Errorf("malformed: %+v", r)
			}
		}
	})
}
