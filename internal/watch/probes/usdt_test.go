package probes

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestArguments(t *testing.T) {
	var r unix.PtraceRegs
	for text, want := range map[string]argument{
		"8@%rdi":       {RegisterOffset: uint16(unsafe.Offsetof(r.Rdi)), Place: inRegister, Bytes: 8},
		"-4@%r9d":      {RegisterOffset: uint16(unsafe.Offsetof(r.R9)), Place: inRegister, Bytes: 4},
		"1@%al":        {RegisterOffset: uint16(unsafe.Offsetof(r.Rax)), Place: inRegister, Bytes: 1},
		"8@-24(%rbp)":  {Value: -24, RegisterOffset: uint16(unsafe.Offsetof(r.Rbp)), Place: inMemory, Bytes: 8},
		"(%rsp) 8@%zz": {RegisterOffset: uint16(unsafe.Offsetof(r.Rsp)), Place: inMemory, Bytes: 8},
		"-4@$0x40":     {Value: 64, Place: constant, Bytes: 4},
	} {
		if got, err := parseArguments(text, 1); got[0] != want || err != nil {
			t.Errorf("%s: %+v, %v", text, got[0], err)
		}
	}
	for _, text := range []string{"", "8@total(%rip)", "8@(%rax,%rbx,8)", "8@%xmm0", "3@%rax"} {
		if _, err := parseArguments(text, 1); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add("8@%rdi -4@-20(%rbp) 8@$64")
	f.Fuzz(func(t *testing.T, text string) {
		arguments, err := parseArguments(text, 3)
		for _, a := range arguments {
			if err == nil && (a.Bytes == 0 || a.Bytes > 8 || uintptr(a.RegisterOffset) > unsafe.Offsetof(unix.PtraceRegs{}.Rsp)) {
				t.Errorf("%+v", a)
			}
		}
	})
}
