// An HTTP service and its clients, on loopback. It allocates, collects, grows stacks and waits.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"sort"
	"strconv"
	"sync"
	"time"
)

type order struct {
	Name  string
	Items map[string]int
	Blob  []byte
}

var recent = make([][]byte, 256)
var recentLock sync.Mutex

func mix(a, b int) int {
	return a*31 ^ b>>3 // line: inlined
}

//go:noinline
func score(rounds int) int { // line: start
	total := 0
	for i := 0; i < rounds; i++ {
		total = mix(total, i) // line: call
	}
	return total
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return score(40000)
	}
	return descend(depth-1) + 1
}

//go:noinline
func nameOf(o *order) (name string) {
	defer func() { recover() }()
	return o.Name
}

func handle(w http.ResponseWriter, r *http.Request) {
	var o order
	if json.NewDecoder(r.Body).Decode(&o) != nil {
		os.Exit(1)
	}
	keys := []string{nameOf(nil)}
	for key := range o.Items {
		keys = append(keys, key)
	}
	sort.Strings(keys)
	sum := sha256.Sum256(o.Blob)
	recentLock.Lock()
	recent[sum[0]] = make([]byte, 40000)
	recentLock.Unlock()
	scores := make(chan int)
	go func() { scores <- descend(40) }()
	json.NewEncoder(w).Encode(map[string]any{"keys": keys, "score": <-scores})
}

func ask(url string, number int) {
	o := order{"order", map[string]int{}, bytes.Repeat([]byte(strconv.Itoa(number)), 200)}
	for i := 0; i < 40; i++ {
		o.Items["item"+strconv.Itoa(i)] = i
	}
	body, _ := json.Marshal(o)
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		os.Exit(1)
	}
	io.Copy(io.Discard, response.Body)
	response.Body.Close()
}

func main() {
	duration, _ := time.ParseDuration(os.Args[1])
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		os.Exit(1)
	}
	go http.Serve(listener, http.HandlerFunc(handle))
	var clients sync.WaitGroup
	for i := 0; i < 2; i++ {
		clients.Add(1)
		go func() {
			defer clients.Done()
			for n, end := 0, time.Now().Add(duration); time.Now().Before(end); n++ {
				ask("http://"+listener.Addr().String(), n)
			}
		}()
	}
	clients.Wait()
}
