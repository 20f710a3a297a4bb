package folder

import "testing"

func FuzzParseCoverage(f *testing.F) {
	f.Add(coverageData([]*sourceFile{{path: "/a.c", tally: tally{1, 2}, lines: map[int]tally{3: {1, 2}}}}))
	f.Add([]byte(`{"version":1,"files":[{}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		files, _ := parseCoverage(data)
		for _, file := range files {
			if file.All <= 0 || file.Lines == nil {
				t.Errorf("accepted %+v", file)
			}
		}
	})
}
