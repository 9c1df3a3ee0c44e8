// Appends records to a file for two seconds and syncs each. Prints the time of the syncs as JSON.
package main

import (
	"fmt"
	"os"
	"time"
)

//go:noinline
func commit(file *os.File) time.Duration {
	if _, err := file.Write(make([]byte, 200)); err != nil {
		panic(err)
	}
	start := time.Now()
	file.Sync() /* commit */
	return time.Since(start)
}

func main() {
	file, err := os.Create(os.Args[1])
	if err != nil {
		panic(err)
	}
	var syncing time.Duration
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		syncing += commit(file)
	}
	fmt.Printf("{\"commit\": %d}\n", syncing.Nanoseconds())
}
