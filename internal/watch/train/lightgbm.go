package train

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/watch/sites"
)

// LightGBM is the functions of its c_api.h that training needs.
type LightGBM struct {
	lastError       func() string
	createDataset   func(data unsafe.Pointer, kind, rows, columns, isRowMajor int32, parameters string, reference uintptr, out *uintptr) int32
	setField        func(dataset uintptr, name string, data unsafe.Pointer, count, kind int32) int32
	setFeatureNames func(dataset uintptr, names **byte, count int32) int32
	freeDataset     func(dataset uintptr) int32
	createBooster   func(dataset uintptr, parameters string, out *uintptr) int32
	addTree         func(booster uintptr, isFinished *int32) int32
	save            func(booster uintptr, from, count, importance int32, room int64, length *int64, out *byte) int32
	importance      func(booster uintptr, count, kind int32, out *float64) int32
	predict         func(booster uintptr, data unsafe.Pointer, kind, rows, columns, isRowMajor, how, from, count int32, parameters string, length *int64, out *float64) int32
	freeBooster     func(booster uintptr) int32
}

const (
	float32Data, float64Data, byGain = 0, 1, 1
	trees                            = 120
	// The trees are kept small, since sites have many windows but there are few programs.
	parameters = "objective=binary num_leaves=15 learning_rate=0.08 min_data_in_leaf=40 lambda_l2=10 feature_fraction=0.7 max_bin=63 " +
		"deterministic=true force_row_wise=true seed=1 verbosity=-1 num_threads=1"
)

// OpenLightGBM loads the library at a path or, with none, where conda or the loader has it.
func OpenLightGBM(path string) (*LightGBM, error) {
	const name = "lib_lightgbm.so"
	if conda := filepath.Join(os.Getenv("CONDA_PREFIX"), "lib", name); path == "" && unix.Access(conda, unix.R_OK) == nil {
		path = conda
	}
	library, err := purego.Dlopen(cmp.Or(path, name), purego.RTLD_NOW)
	l := &LightGBM{}
	for symbol, function := range map[string]any{
		"GetLastError": &l.lastError, "DatasetCreateFromMat": &l.createDataset, "DatasetSetField": &l.setField, "DatasetSetFeatureNames": &l.setFeatureNames,
		"DatasetFree": &l.freeDataset, "BoosterCreate": &l.createBooster, "BoosterUpdateOneIter": &l.addTree, "BoosterSaveModelToString": &l.save,
		"BoosterFeatureImportance": &l.importance, "BoosterPredictForMat": &l.predict, "BoosterFree": &l.freeBooster,
	} {
		var address uintptr
		if err == nil {
			address, err = purego.Dlsym(library, "LGBM_"+symbol)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot load LightGBM: %w\n  Install it: micromamba create -p DIR -c conda-forge liblightgbm. Then give --lightgbm DIR/lib/%s", err, name)
		}
		purego.RegisterFunc(function, address)
	}
	return l, nil
}

// examples is what is trained on.
type examples struct {
	features        []sites.Features
	labels, weights []float32
}

// forest is a trained model, as LightGBM's text.
type forest struct {
	text string
	gain sites.Features
	// answers are LightGBM's own, for the first examples.
	answers []float64
}

func (l *LightGBM) train(e examples) (f forest, err error) {
	// The last error belongs to a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	try := func(call func() int32) {
		if err == nil && call() != 0 {
			err = errors.New("LightGBM failed: " + strings.TrimSpace(l.lastError()))
		}
	}
	var dataset, booster uintptr
	defer func() { l.freeBooster(booster); l.freeDataset(dataset) }()
	rows, matrix, names := int32(len(e.features)), unsafe.Pointer(&e.features[0]), []*byte(nil)
	for _, name := range sites.FeatureNames() {
		names = append(names, &[]byte(name + "\x00")[0])
	}
	try(func() int32 {
		return l.createDataset(matrix, float64Data, rows, sites.FeatureCount, 1, parameters, 0, &dataset)
	})
	try(func() int32 { return l.setField(dataset, "label", unsafe.Pointer(&e.labels[0]), rows, float32Data) })
	try(func() int32 { return l.setField(dataset, "weight", unsafe.Pointer(&e.weights[0]), rows, float32Data) })
	try(func() int32 { return l.setFeatureNames(dataset, &names[0], sites.FeatureCount) })
	try(func() int32 { return l.createBooster(dataset, parameters, &booster) })
	for count, isFinished := 0, int32(0); count < trees && isFinished == 0; count++ {
		try(func() int32 { return l.addTree(booster, &isFinished) })
	}
	text, length := make([]byte, 4<<20), int64(0)
	try(func() int32 { return l.save(booster, 0, -1, byGain, int64(len(text)), &length, &text[0]) })
	try(func() int32 { return l.importance(booster, -1, byGain, &f.gain[0]) })
	f.text, f.answers = unix.ByteSliceToString(text), make([]float64, min(rows, 1000))
	try(func() int32 {
		return l.predict(booster, matrix, float64Data, int32(len(f.answers)), sites.FeatureCount, 1, 0, 0, -1, "num_threads=1", &length, &f.answers[0])
	})
	return f, err
}
