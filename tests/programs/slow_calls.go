// Goroutines that grow their stacks, and change threads, inside timed functions.
package main

import (
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var room [1024]byte
	room[depth] = 1
	if depth == 0 {
		time.Sleep(5 * time.Millisecond)
		return 0
	}
	return descend(depth-1) + int(room[depth/2])
}

func main() {
	var all sync.WaitGroup
	for i := 0; i < 8; i++ {
		all.Add(1)
		go func() {
			descend(19) // line: goroutine
			all.Done()
		}()
	}
	all.Wait()
}
