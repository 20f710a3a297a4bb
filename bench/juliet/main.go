// Command juliet writes a manifest for a checkout of NIST's Juliet 1.3 to standard output.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/suite"
)

func main() {
	cwes := flag.String("cwe", "121,122,401,415,416", fmt.Sprint("CWEs to include, from ", suite.JulietCWEs(), `, or "all"`))
	onlyC := flag.Bool("only-c", false, "leave out the C++ tests")
	flag.Parse()
	if err := run(flag.Args(), *cwes, *onlyC); err != nil {
		fmt.Fprintln(os.Stderr, "juliet:", err)
		os.Exit(2)
	}
}

func run(args []string, cweList string, onlyC bool) error {
	if len(args) != 1 {
		return errors.New("usage: juliet [--only-c] [--cwe LIST] CHECKOUT > MANIFEST")
	}
	cwes, err := parseCWEs(cweList)
	if err != nil {
		return err
	}
	cases, err := suite.Juliet(args[0], cwes, !onlyC)
	if err != nil {
		return err
	}
	tests := map[string]bool{}
	for _, c := range cases {
		tests[c.Name] = true
	}
	if len(tests) == 0 {
		return fmt.Errorf("%s has no tests of CWE %s", args[0], cweList)
	}
	fmt.Fprintf(os.Stderr, "%d tests, %d programs\n", len(tests), len(cases))
	return suite.Write(os.Stdout, cases)
}

func parseCWEs(list string) (cwes []int, err error) {
	if list == "all" {
		return suite.JulietCWEs(), nil
	}
	for word := range strings.SplitSeq(list, ",") {
		cwe, err := strconv.Atoi(word)
		if err != nil {
			return nil, fmt.Errorf("--cwe takes numbers, not %q", word)
		}
		cwes = append(cwes, cwe)
	}
	return cwes, nil
}
