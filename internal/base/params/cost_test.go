package params

import (
	"fmt"
	"strings"
	"testing"
)

// series joins format, filled in with each number below n.
func series(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

// A hardSchema has n of something. Its properties are p0, p1 and so on.
type hardSchema struct {
	name string
	n    int
	make func(n int) string
	// words is how many properties get a word.
	words func(n int) int
}

func hardSchemas() []hardSchema {
	one, all := func(int) int { return 1 }, func(n int) int { return n }
	referring := func(n int, definitions string) string {
		return `{"properties":{` + series(n, `"p%d":{"$ref":"#/$defs/d0"}`) + `},"$defs":{` + definitions + `}}`
	}
	return []hardSchema{
		{"a loop of branches", 250, func(n int) string {
			return referring(1, `"d0":{"anyOf":[`+series(n, `{"type":"integer","anyOf":[{"$ref":"#/$defs/d0"}]}`)+`]}`)
		}, one},
		{"a long enum", 100_000, func(n int) string { return referring(1, `"d0":{"enum":[`+series(n, `%d`)+`]}`) }, one},
		{"many definitions", 3000, func(n int) string {
			return `{"properties":{` + series(n, `"p%d":{"$ref":"#/$defs/d%d"}`) + `},"$defs":{` + series(n, `"d%d":{"type":"integer"}`) + `}}`
		}, all},
		{"many references to a long enum", 3000, func(n int) string { return referring(n, `"d0":{"enum":[`+series(n, `%d`)+`]}`) }, all},
		{"many references to titled choices", 3000, func(n int) string {
			return referring(n, `"d0":{"oneOf":[`+series(n, `{"const":%d,"title":"t"}`)+`]}`)
		}, all},
	}
}

// use does with a schema what a call does, and returns the arguments.
func use(tb testing.TB, raw string, words int) string {
	schema := Parse([]byte(raw))
	schema.Signature()
	schema.Example()
	var o Object
	for i := range words {
		if err := o.Add(schema, Word{Name: fmt.Sprint("p", i), Value: "7"}); err != nil {
			tb.Fatal(err)
		}
	}
	o.Missing(schema)
	o.Misspelt(schema)
	return string(o.JSON())
}

// Allocations stand in for time, which a busy machine would make unreliable.
func TestCostIsLinear(t *testing.T) {
	for _, hard := range hardSchemas() {
		cost := func(n int) float64 {
			raw := hard.make(n)
			return testing.AllocsPerRun(1, func() {
				if got := use(t, raw, hard.words(n)); !strings.HasPrefix(got, `{"p0":7`) {
					t.Errorf("%s: got %.40s", hard.name, got)
				}
			})
		}
		if small, large := cost(hard.n/10), cost(hard.n); large > 30*small {
			t.Errorf("%s: ten times the size takes %.0f times the allocations", hard.name, large/small)
		}
	}
}

func BenchmarkHardSchema(b *testing.B) {
	for _, hard := range hardSchemas() {
		raw := hard.make(hard.n)
		b.Run(hard.name, func(b *testing.B) {
			for b.Loop() {
				use(b, raw, hard.words(hard.n))
			}
		})
	}
}

func BenchmarkSignature(b *testing.B) {
	raw := []byte(searchSchema)
	for b.Loop() {
		Parse(raw).Signature()
	}
}
