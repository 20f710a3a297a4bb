package settings

import "testing"

func TestAKeyGoesOnlyToItsOwnServer(t *testing.T) {
	for _, test := range []struct{ reasonerURL, reasonerKey, want string }{
		{"", "", "first"},
		{"", "second", "second"},
		{"http://one/v1", "second", "second"},
		{"http://two/v1", "", ""},
	} {
		environment := map[string]string{
			"MEMWARD_LLM_URL": "http://one/v1/", "MEMWARD_LLM_MODEL": "m", "MEMWARD_LLM_KEY": "first",
			"MEMWARD_REASONER_URL": test.reasonerURL, "MEMWARD_REASONER_KEY": test.reasonerKey,
		}
		s, err := Load(t.TempDir(), nil, func(name string) string { return environment[name] })
		if err != nil {
			t.Fatal(err)
		}
		if llm, reasoner := s.Model.For("taint"), s.Model.For("cause"); llm.Key != "first" || reasoner.Key != test.want || reasoner.Model != "m" {
			t.Errorf("%v gives %v and %v", test, llm, reasoner)
		}
	}
}
