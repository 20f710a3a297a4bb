package check

import (
	"strings"
	"testing"

	"github.com/memward/memward/internal/build"
)

func TestPanicCostsOneUnit(t *testing.T) {
	var withoutParts loader
	result := withoutParts.load(t.Context(), build.Unit{Name: "a.c"}, "0")
	if result.fault == nil || !strings.HasPrefix(causeOf(result.fault), "internal fault while loading a.c") {
		t.Errorf("the fault is %v", result.fault)
	}
}
