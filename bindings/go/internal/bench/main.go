// Bench times look-ups in a map, and prints the nanoseconds for each key:  bench TABLE int|text KEYS
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"keyless.example/keyless"
)

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// best times 3 passes after a warm-up, and also returns the sum that a pass gives.
func best(keys int, pass func() uint64) (float64, uint64) {
	sum := pass()
	var times []time.Duration
	for range 3 {
		start := time.Now()
		pass()
		times = append(times, time.Since(start))
	}
	return float64(slices.Min(times)) / float64(keys), sum
}

func run[K any](column keyless.Column[uint64], keys []K) {
	values, statuses := make([]uint64, 65536), make([]keyless.Status, 65536)
	batch, batchSum := best(len(keys), func() (sum uint64) {
		for chunk := range slices.Chunk(keys, len(values)) {
			for _, value := range must(values[:len(chunk)], column.GetInto(values[:len(chunk)], statuses[:len(chunk)], chunk)) {
				sum += value
			}
		}
		return sum
	})
	single, singleSum := best(len(keys), func() (sum uint64) {
		for _, key := range keys {
			value, _, err := column.Get(key)
			sum += must(value, err)
		}
		return sum
	})
	if batchSum != singleSum {
		log.Fatalf("the sums differ: %d in batches, and %d one by one", batchSum, singleSum)
	}
	fmt.Printf("{\"batch\": %.2f, \"single\": %.2f, \"sum\": \"%d\"}\n", batch, single, batchSum)
}

func main() {
	column := must(must(keyless.Open(os.Args[1])).ColumnAt[uint64](0))
	data := must(os.ReadFile(os.Args[3]))
	if os.Args[2] == "text" {
		run(column, strings.Split(strings.TrimSuffix(string(data), "\n"), "\n"))
		return
	}
	keys := make([]uint64, len(data)/8)
	must(binary.Decode(data, binary.LittleEndian, keys))
	run(column, keys)
}
