// Go calls C, and C calls Go back: from Go's thread, and from one of its own.
package main

// #include "library.h"
import "C"

import "time"

var sink int

//go:noinline
func spin() {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		for i := 0; i < 200000; i++ {
			sink += i
		}
	}
}

//go:noinline
func forGo() { spin(); sink++ }

//go:noinline
func forThread() { spin(); sink++ }

//export calledBack
func calledBack(fromThread C.int) {
	if fromThread != 0 {
		forThread()
	} else {
		forGo()
	}
}

//go:noinline
func east() { C.busy() }

//go:noinline
func west() { C.busy() }

//go:noinline
func outer() {
	C.middle()
	C.call_back()
	C.call_back_from_thread()
	east()
	west()
}

func main() { outer() }
