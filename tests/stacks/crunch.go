// Prints the addresses of an inlined call and of the entry point, then the call's frames as the
// runtime names them. Then computes.
package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

var state uint64

type mill struct{}

//go:noinline
func describe() {
	addresses := make([]uintptr, 3)
	runtime.Callers(2, addresses)
	frames := runtime.CallersFrames(addresses)
	println(addresses[0]-1, entryPoint())
	for range addresses {
		frame, _ := frames.Next()
		print(frame.Function, "\t", frame.File, "\t", frame.Line, "\n")
	}
}

func entryPoint() uint64 {
	const atEntry = 9
	var pair [2]uint64

	fd, _ := syscall.Open("/proc/self/auxv", syscall.O_RDONLY, 0)
	for pair[0] != atEntry {
		syscall.Read(fd, (*[16]byte)(unsafe.Pointer(&pair))[:])
	}
	return pair[1]
}

func inner() {
	describe()
}

func (m *mill) outer() {
	inner()
}

//go:noinline
func crunch() {
	for i := 0; i < 1000000; i++ {
		state = state*6364136223846793005 + 1
	}
}

func main() {
	var usage syscall.Rusage

	new(mill).outer()
	for usage.Utime.Nano() < 200e6 {
		crunch()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}
