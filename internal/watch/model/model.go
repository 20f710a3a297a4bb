// Package model reads the classifier that judges sites. Predicting needs no LightGBM.
package model

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dmitryikh/leaves"

	"github.com/memward/memward/internal/watch/sites"
)

//go:embed leaks.model
var embedded string

// A model is this line, and then LightGBM's own text.
const (
	heading = "memward model %d, window %d\n"
	version = 1
	// ShortestWindow and LongestWindow bound the steps in a window.
	ShortestWindow, LongestWindow = 6, 48
	largestFile                   = 16 << 20
)

// Slope is the plain rule, in place of a model.
func Slope(window int) sites.Model { return sites.Model{Window: window, Predict: sites.SlopeRule} }

// Open reads a model's file. With no name it is the embedded one, and "slope" names the plain rule.
func Open(name string) (sites.Model, error) {
	const slopeWindow = 18
	switch name {
	case "":
		return Parse(embedded)
	case "slope":
		return Slope(slopeWindow), nil
	}
	if info, err := os.Stat(name); err == nil && info.Size() > largestFile {
		return sites.Model{}, fmt.Errorf("%s is larger than a model may be, which is 16 MB", name)
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return sites.Model{}, fmt.Errorf("cannot read the model: %w", err)
	}
	m, err := Parse(string(text))
	if err != nil {
		return m, fmt.Errorf("%s %w\n  Name the leaks.model that memward watch train wrote", name, err)
	}
	return m, nil
}

// Format gives a model's file.
func Format(window int, trees string) string { return fmt.Sprintf(heading, version, window) + trees }

// Parse reads what Format gives. Its errors follow the file's name.
func Parse(text string) (m sites.Model, err error) {
	text = strings.TrimPrefix(strings.ReplaceAll(text, "\r\n", "\n"), "\ufeff")
	var found int
	_, err = fmt.Sscanf(text, heading, &found, &m.Window)
	_, trees, _ := strings.Cut(text, "\n")
	switch {
	case found > version:
		return m, fmt.Errorf("is a model of format %d, which only a later memward can read", found)
	case err != nil || found != version || m.Window < ShortestWindow || m.Window > LongestWindow:
		return m, errors.New("is not a model of memward watch")
	case !strings.Contains(trees, "\nfeature_names="+strings.Join(sites.FeatureNames(), " ")+"\n"):
		return m, errors.New("has other features than memward's")
	case !strings.Contains(trees, "\nend of trees\n"):
		return m, errors.New("is cut off")
	case !areSound(trees):
		return m, errors.New("is damaged: its trees do not hold together")
	}
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("is damaged: %v", fault)
		}
	}()
	// The two versions differ only in what these models do not use.
	forest, err := leaves.LGEnsembleFromReader(bufio.NewReader(strings.NewReader(strings.Replace(trees, "\nversion=v4\n", "\nversion=v3\n", 1))), true)
	if err != nil {
		return m, fmt.Errorf("is damaged: %w", err)
	}
	m.Predict = func(f *sites.Features) float64 { return forest.PredictSingle(f[:], 0) }
	return m, nil
}

// areSound checks what leaves would find out only as it predicts: that each split has a feature, and leads on or to a leaf.
func areSound(text string) bool {
	trees := strings.Split(text, "\nTree=")[1:]
	for _, tree := range trees {
		fields := map[string][]string{}
		tree, _, _ = strings.Cut(tree, "\n\n")
		for line := range strings.Lines(tree) {
			name, values, _ := strings.Cut(line, "=")
			fields[name] = strings.Fields(values)
		}
		count := len(fields["leaf_value"])
		all := func(name string, holds func(split, n int) bool) bool {
			for split, word := range fields[name] {
				if n, err := strconv.Atoi(word); err != nil || !holds(split, n) {
					return false
				}
			}
			return len(fields[name]) == count-1
		}
		isChild := func(split, n int) bool { return n > split && n < count-1 || n < 0 && ^n < count }
		if !slices.Equal(fields["num_leaves"], []string{strconv.Itoa(count)}) || !all("left_child", isChild) || !all("right_child", isChild) ||
			!all("split_feature", func(_, n int) bool { return n >= 0 && n < sites.FeatureCount }) {
			return false
		}
	}
	return len(trees) > 0
}
