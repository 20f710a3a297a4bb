package event

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"
)

func eachKind() []Event {
	program, library := &Module{Path: "/bin/server", BuildID: "ab12"}, &Module{Path: "/lib/libc.so.6"}
	stack := NewStack([]Frame{{library, 0x9e8}, {program, 0x1234}})
	return []Event{
		{Kind: Started, Process: 7, Detail: &Detail{Text: "server"}},
		{Kind: Allocated, Process: 7, Address: 0x7f0000001000, Size: 24, Weight: 65548, Stack: stack},
		{Kind: Allocated, Process: 7, Address: 0x7f0000002000, Size: 1 << 33, Weight: 1 << 33, Stack: stack},
		{Kind: Freed, Process: 7, Address: 0x7f0000001000},
		{Kind: Ticked},
		{Kind: Measured, Process: 7, Detail: &Detail{Used: 1 << 20, Limit: 1 << 30}},
		{Kind: Lost, Detail: &Detail{Samples: 3, Frees: 1}},
		{Kind: Scanned, Process: 7, Detail: &Detail{Epoch: 1, Unreferenced: []uint64{0x7f0000002000}}},
		{Kind: Confirmed, Detail: &Detail{Site: stack.Site}},
		{Kind: Curtailed, Detail: &Detail{Text: "detached"}},
		{Kind: Leaked, Process: 7, Address: 0x7f0000002000},
		{Kind: Ended, Process: 7},
	}
}

func encode(t testing.TB, h Header, events []Event) []byte {
	var out bytes.Buffer
	w := NewWriter(&out, h)
	for _, e := range events {
		if err := w.Write(e); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func decode(trace []byte) (h Header, events []Event, err error) {
	r, err := NewReader(bytes.NewReader(trace))
	for err == nil {
		var e Event
		if e, err = r.Next(); err == nil {
			h, events = r.Header, append(events, e)
		}
	}
	if errors.Is(err, io.EOF) {
		return r.Header, events, nil
	}
	return h, events, err
}

func TestTraceKeepsEachKind(t *testing.T) {
	header := Header{"server", "eBPF", time.Second, 16}
	h, events, err := decode(encode(t, header, eachKind()))
	if err != nil || h != header || !reflect.DeepEqual(events, eachKind()) {
		t.Errorf("%v, %+v, %v", h, events, err)
	}
}

func TestTraceWithMoreStacksThanAreRemembered(t *testing.T) {
	var written []Event
	module := &Module{Path: "server"}
	for i := range uint64(3 * mostDefinitions) {
		written = append(written, Event{Kind: Allocated, Stack: NewStack([]Frame{{module, i % (2 * mostDefinitions)}})})
	}
	if _, read, err := decode(encode(t, Header{Epoch: 1}, written)); err != nil || !reflect.DeepEqual(read, written) {
		t.Errorf("%d of %d events, %v", len(read), len(written), err)
	}
}

func TestCutTraceGivesItsFirstEvents(t *testing.T) {
	whole := encode(t, Header{Epoch: time.Second}, eachKind())
	for length := len(traceMark) + 2; length < len(whole); length++ {
		_, events, err := decode(whole[:length])
		if !errors.Is(err, ErrCutOff) || events != nil && !reflect.DeepEqual(events, eachKind()[:len(events)]) {
			t.Errorf("%d bytes: %+v, %v", length, events, err)
		}
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "is not a trace", "\x7fELF": "is not a trace", "memward trace 2\n": "a later memward", "memward trace 1\r\n": "line ends",
		"memward trace 1\n\x00\x00\x00\x00": "damaged", "memward trace 1\n\x00\x00\x01\x00\x7f": "damaged",
	} {
		if _, _, err := decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(encode(f, Header{Epoch: time.Second}, eachKind()))
	f.Fuzz(func(t *testing.T, trace []byte) {
		if h, events, err := decode(trace); err == nil {
			if _, again, err := decode(encode(t, h, events)); err != nil || len(again) != len(events) {
				t.Errorf("%d of %d events were read again: %v", len(again), len(events), err)
			}
		}
	})
}
