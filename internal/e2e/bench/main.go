// Command bench measures prime beside other MCP clients, and prints a table.
// Run it with "make bench", which builds what it needs. It needs Linux.
//
// The sides of each comparison take turns, so that a busy moment costs them
// alike, and each figure is a median.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	only := flag.String("only", "cli,python,memory,scale,search,keepalive,sandbox,serve", "the groups to run")
	rounds := flag.Int("rounds", 15, "how many turns each side gets; quick ones get ten times as many")
	flag.Parse()

	w := newWorld(*rounds)
	defer w.close()
	fmt.Println("| Work | prime | Beside | Ratio | At most | |\n|---|---|---|---|---|---|")
	groups := map[string]func(){
		"cli":       w.benchCLI,
		"python":    w.benchPython,
		"memory":    w.benchMemory,
		"scale":     w.benchScale,
		"search":    w.benchSearch,
		"keepalive": w.benchKeepAlive,
		"sandbox":   w.benchSandbox,
		"serve":     w.benchServe,
	}
	for name := range strings.SplitSeq(*only, ",") {
		if groups[name] == nil {
			check(fmt.Errorf("there is no group %q", name))
		}
		groups[name]()
	}
}

// A figure is a measured amount of something.
type figure struct {
	value float64
	unit  string
	of    string
}

func (f figure) String() string {
	digits := 2
	if f.value >= 100 {
		digits = 0
	} else if f.value >= 10 {
		digits = 1
	}
	return strings.TrimSuffix(fmt.Sprintf("%.*f %s, %s", digits, f.value, f.unit, f.of), ", ")
}

func ms(value float64, of string) figure  { return figure{value, "ms", of} }
func mib(value float64, of string) figure { return figure{value, "MiB", of} }

// report prints one row. A miss is stated, and is not an error.
func report(work string, ours, beside figure, limit float64) {
	ratio, verdict := ours.value/beside.value, "met"
	if ratio > limit {
		verdict = "**missed**"
	}
	fmt.Printf("| %s | %v | %v | %.2f | %g | %s |\n", work, ours, beside, ratio, limit, verdict)
}

// reportFloor prints a row that has no target, but bounds the row above it.
func reportFloor(work string, floor, beside figure) {
	fmt.Printf("| *%s* | %v | %v | %.2f | | |\n", work, floor, beside, floor.value/beside.value)
}

// interleave runs the sides in turn and returns the median of each. A first
// round, which warms caches, is thrown away.
func interleave(rounds int, sides ...func() float64) []float64 {
	samples := make([][]float64, len(sides))
	for round := range rounds + 1 {
		for turn := range sides {
			i := (turn + round) % len(sides)
			if sample := sides[i](); round > 0 {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	medians := make([]float64, len(sides))
	for i, side := range samples {
		slices.Sort(side)
		medians[i] = side[len(side)/2]
	}
	return medians
}

// check panics, so that the deferred clean-up runs.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func fromMake(variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		log.Fatalf("$%s is not set; run make bench", variable)
	}
	return value
}
