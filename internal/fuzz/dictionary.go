package fuzz

import (
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memward/memward/internal/fuzz/mutate"
)

const largestDictionary = 16 << 20

func readDictionaries(paths []string) (tokens [][]byte, err error) {
	for _, path := range paths {
		read := readDictionary
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			read = readTokenFolder
		}
		some, err := read(path)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, some...)
	}
	return tokens, nil
}

func readDictionary(path string) ([][]byte, error) {
	content, err := readInput(path, largestDictionary+1)
	if len(content) > largestDictionary {
		return nil, fmt.Errorf("%s is larger than %d MB, which is the limit for a dictionary\n  Check that it is one", path, largestDictionary>>20)
	}
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the dictionary: %w", err)
	}
	tokens, err := mutate.ParseDictionary(string(content))
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return tokens, nil
}

// readTokenFolder takes each file as one token, as AFL++ does.
func readTokenFolder(path string) (tokens [][]byte, err error) {
	files, err := listInputs([]string{path}, "")
	for i := 0; i < len(files) && err == nil; i++ {
		if files[i].size > mutate.LongestToken {
			return nil, fmt.Errorf("%s: the token is longer than %d bytes\n  Name a file of tokens with -x, and seeds with -s", files[i].path, mutate.LongestToken)
		}
		var token []byte
		if token, err = os.ReadFile(files[i].path); len(token) > 0 {
			tokens = append(tokens, token)
		}
	}
	return tokens, err
}
