// Two workers take ranges from a channel, beside a ticker.
package main

import (
	"fmt"
	"sync"
	"time"
)

//go:noinline
func mix(x uint64) uint64 {
	for i := 0; i < 20000000; i++ { x = (x^(x>>29))*0x9e3779b97f4a7c15 + 1 } // CAUSE
	return x
}

func main() {
	go func() {
		for range time.Tick(50 * time.Millisecond) {
		}
	}()
	ranges := make(chan uint64)
	var group sync.WaitGroup
	for w := 0; w < 2; w++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for r := range ranges {
				fmt.Println(mix(r))
			}
		}()
	}
	for r := uint64(0); r < 40; r++ {
		ranges <- r
	}
	close(ranges)
	group.Wait()
}
