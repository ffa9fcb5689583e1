//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// localNpx stands in for npx, and runs the copy of a package that is installed for these tests.
const localNpx = `#!/bin/sh
package=$2; shift 2
case $package in
  @playwright/mcp) exec playwright-mcp "$@" --no-sandbox --executable-path "$(command -v chromium)" ;;
  @modelcontextprotocol/*) exec "mcp-${package#*/}" "$@" ;;
esac
exit 127
`

// A recipeFixture is what a recipe assumes, as lines of bash around its commands.
type recipeFixture struct{ before, after string }

func recipeFixtures(t *testing.T) map[string]recipeFixture {
	tracker := testserver.Script{
		NoStockTools: true,
		Tools:        []string{`{"name":"create_issue","inputSchema":{"type":"object","properties":{"title":{"type":"string"}},"required":["title"]}}`},
		HTTP:         testserver.HTTP{Require: map[string]string{"Authorization": "Bearer planted-tracker-token"}},
	}
	startTracker := "background 8000 " + primetest.ServerBinary(t) + " -listen 127.0.0.1:8000 -script '" + tracker.JSON() + "'\n"

	return map[string]recipeFixture{
		"Drive a browser": {
			before: `echo '<title>Sign up</title><label>Name <input id=name></label>' > index.html
				background 8000 python3 -m http.server --bind 127.0.0.1 8000`,
			after: `head -c 4 page.png | grep -q PNG`,
		},
		"Query a database": {
			// PostgreSQL refuses to run as root, which the namespace makes us.
			before: `PATH=$PATH:$(echo /usr/lib/postgresql/*/bin | tr ' ' :)
				as_user=(unshare --map-user=1000 --map-group=1000)
				echo planted-db-password > password.txt
				"${as_user[@]}" initdb --no-sync --username reader --auth scram-sha-256 --pwfile password.txt data >/dev/null
				background 5432 "${as_user[@]}" postgres -D data -k '' -h 127.0.0.1
				until pg_isready -q -h 127.0.0.1; do sleep 0.1; done
				PGPASSWORD=planted-db-password psql -q -h 127.0.0.1 -U reader postgres -c 'create database shop' -c '\c shop' \
					-c "create table orders as select * from (values (1, 'open'), (2, 'open'), (3, 'paid')) as o (id, status)"`,
			after: `if grep planted- "$PRIME_AGENT_CODING_AGENT_DIR/settings.json"; then exit 1; fi`,
		},
		"Filter results with jq": {},
		"Take a key from a password manager": {
			before: startTracker + `gpg --quiet --batch --passphrase '' --quick-generate-key test@example.com future-default
				pass init test@example.com
				echo planted-tracker-token | pass insert --echo work/tracker`,
			after: `gpgconf --kill all
				if grep -r planted- "$PRIME_AGENT_CODING_AGENT_DIR"; then exit 1; fi`,
		},
		"Call a tool in CI":                 {before: startTracker + `export TRACKER_TOKEN=planted-tracker-token`},
		"Give Claude Code all your servers": {before: trustInClaude},
	}
}

// TestRecipes runs the commands of docs/recipes.md, and checks the lines that it shows after them.
func TestRecipes(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(primetest.Root(t), "docs", "recipes.md"))
	primetest.Check(t, err)
	// The page's imaginary tracker runs on loopback.
	sections := strings.Split(strings.ReplaceAll(string(page), "https://tracker.example", "http://127.0.0.1:8000"), "\n## ")[1:]
	fixtures := recipeFixtures(t)
	primetest.WantEqual(t, "the number of recipes", len(sections), len(fixtures))

	for _, section := range sections {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			fixture, ok := fixtures[title]
			if !ok {
				t.Fatal("no test knows this recipe")
			}
			w := primetest.New(t)
			primetest.Check(t, os.Chmod(w.WriteFile(filepath.Join(w.Home, "bin", "npx"), localNpx), 0o700))
			commands, shown := readRecipe(w, section)

			const marker = "--- next command ---\n"
			separator := "\nprintf -- '" + marker + "'\n"
			outputs := strings.Split(runOffline(t, w, fixture.before, separator+strings.Join(commands, separator)+separator, fixture.after), marker)[1:]
			for i, lines := range shown {
				primetest.WantNone(t, outputs[i], "planted-")
				for _, line := range lines {
					pattern := strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
					if !regexp.MustCompile(`(?m)^` + pattern + `$`).MatchString(outputs[i]) {
						t.Errorf("$ %s\nwant the line %q in:\n%s", commands[i], line, outputs[i])
					}
				}
			}
		})
	}
}

// readRecipe returns the commands of a section's console blocks, each with the lines
// shown after it. A block that is headed by a file's name writes that file.
func readRecipe(w *primetest.World, section string) (commands []string, shown [][]string) {
	for _, block := range regexp.MustCompile("(?ms)^```\\w+ ?([^\n]*)\n(.*?)\n```$").FindAllStringSubmatch(section, -1) {
		if file := block[1]; file != "" {
			w.WriteFile(file, block[2])
			continue
		}
		for line := range strings.SplitSeq(strings.ReplaceAll(block[2], "\\\n", ""), "\n") {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				commands, shown = append(commands, command), append(shown, nil)
			} else {
				shown[len(shown)-1] = append(shown[len(shown)-1], line)
			}
		}
	}
	return commands, shown
}
