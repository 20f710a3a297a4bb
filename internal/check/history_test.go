package check

import (
	"strconv"
	"testing"
)

func TestHistoryKeepsTheLatestWithinBounds(t *testing.T) {
	var h history
	for i := range mostCommands + 5 {
		h = h.with(commandRuns{Key: strconv.Itoa(i), Sightings: make([]sighting, 30)}, false).bounded()
	}
	sightings := 0
	for _, command := range h.Commands {
		sightings += len(command.Sightings)
	}
	if latest := h.Commands[0]; len(h.Commands) != mostCommands || sightings != 2*mostSightings || latest.Key != strconv.Itoa(mostCommands+4) || len(latest.Sightings) != 30 {
		t.Errorf("%d commands, %d sightings, the first being %s", len(h.Commands), sightings, latest.Key)
	}
}

func TestHistoryOfAnotherVersionIsLeftOut(t *testing.T) {
	if h, ok := parseHistory([]byte(`{"version": 2, "commands": [{"key": "a"}]}`)); ok || h.Commands != nil {
		t.Errorf("read %+v", h)
	}
}
