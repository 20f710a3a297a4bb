package tool

import "testing"

func TestUsageIncludesChildren(t *testing.T) {
	out, err := Shell{}.Execute(t.Context(), "sh", "-c", "dd if=/dev/zero of=/dev/null bs=100M count=1; exit 3")
	if err != nil || out.ExitCode != 3 || out.PeakMB < 100 || out.CPU <= 0 {
		t.Errorf("got exit code %d, %+v, %v", out.ExitCode, out.Usage, err)
	}
}

func FuzzToolOutput(f *testing.F) {
	f.Add([]byte("a.c:1:2: warning: Potential leak [memleak] [-Wanalyzer-malloc-leak]\na.c:3:4: note: here"))
	f.Add([]byte(`{"schema":1,"findings":[{"kind":"leak","trace":[{}]}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, tool := range All() {
			for _, w := range tool.parse(Output{Stdout: text, Stderr: text}).Warnings {
				if len(w.Places) == 0 {
					t.Errorf("%s gave a warning with no place", tool.Name)
				}
			}
		}
	})
}
