// Reads the file that it is given, prints its length, and computes for a third of a second.
package main

import (
	"fmt"
	"io"
	"os"
	"syscall"
)

func cpuNanoseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

//go:noinline
func churn(state uint64) uint64 {
	for i := 0; i < 1000000; i++ {
		state = state*6364136223846793005 + 1
	}
	return state
}

func main() {
	file, err := os.Open(os.Args[1])
	if err != nil {
		panic(err)
	}
	length, _ := io.Copy(io.Discard, file)
	fmt.Println(length)
	for state := uint64(1); cpuNanoseconds() < 333e6; {
		state = churn(state)
	}
	file.Seek(0, io.SeekCurrent)
}
