package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/importer"
	"github.com/prime-mcp/prime/plugins/builtin"
)

// The time for each server should not grow with their number. The import runs
// twice, so that the second finds them all in the settings.
func BenchmarkImportTwice(b *testing.B) {
	for _, n := range []int{100, 1000} {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, `"s%d": {"command": "srv", "env": {"A": "b", "API_KEY": "key-%d"}},`, i, i)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				h, err := host.New(&host.Options{AgentDir: b.TempDir(), Builtins: builtin.Infos()})
				if err != nil {
					b.Fatal(err)
				}
				importWithSecrets(b, h, text.String())
				importWithSecrets(b, h, text.String())
				h.Close()
			}
		})
	}
}

func importWithSecrets(b *testing.B, h *host.Host, text string) {
	input, err := importer.Paste(text)
	if err != nil {
		b.Fatal(err)
	}
	plan, err := input.Plan(b.Context(), h, importer.Options{StoreSecrets: true})
	if err == nil {
		err = plan.Save(b.Context())
	}
	if err != nil {
		b.Fatal(err)
	}
}
