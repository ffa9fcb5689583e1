//go:build interop

package interop

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/frontend/card"
)

// cardReport is what testdata/cards.mjs saw of one document.
type cardReport struct {
	Ran, Overflows           bool
	Requests, Tags, Unscoped []string
	Title, Text, FoldedText  string
	ImageWidths              []int
	Backgrounds              struct{ Light, Dark string }
}

func TestCardsShowMarkupAsText(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for name, markup := range map[string]string{
		"script":  `</title></style></pre><script>ran=true</script>`,
		"request": `"><img src=` + server.URL + ` onerror=ran=true>`,
	} {
		t.Run(name, func(t *testing.T) {
			// A different number marks each field, so that every one must be found.
			field := func(n int) string { return fmt.Sprint(n, markup) }
			base := card.Call{Connection: field(1), Tool: field(2), Arguments: cardJSON(t, cardObject{"q": field(3)})}
			running, broken, answered := base, base, base
			running.Message, broken.Failure = field(4), field(5)
			answered.Result = cardResult(t,
				cardText(field(6)),
				cardText(string(cardJSON(t, cardObject{"7" + strings.ReplaceAll(markup, `"`, ""): "8" + strings.ReplaceAll(markup, `"`, "")}))),
				cardObject{"type": "resource_link", "name": field(9), "uri": field(10), "mimeType": field(11)},
				cardObject{"type": field(12)},
				cardObject{"type": "image", "mimeType": "image/png", "data": markup},
				cardObject{"type": "image", "mimeType": "image/svg+xml", "data": base64.StdEncoding.EncodeToString([]byte("<svg onload='ran=true'/>"))},
			)
			// A notebook has no content security policy, so the fragments are tried without one.
			notebook := cardNotebook(running, broken, answered)
			reports := cardInspect(t, notebook, card.New(answered).Page(), notebook+markup)

			for _, r := range reports[:2] {
				if r.Ran || len(r.Requests) > 0 {
					t.Errorf("ran a script: %v; requested %v", r.Ran, r.Requests)
				}
				if want := []string{"details", "div", "pre", "span", "style", "summary"}; !slices.Equal(r.Tags, want) {
					t.Errorf("elements are %v, want %v", r.Tags, want)
				}
			}
			for n := 1; n <= 12; n++ {
				want := field(n)
				if n == 7 || n == 8 {
					want = strings.ReplaceAll(want, `"`, "")
				}
				if !strings.Contains(reports[0].Text, want) {
					t.Errorf("%s is not shown in:\n%s", want, reports[0].Text)
				}
			}
			if want := "Called " + field(2) + " · " + field(1); reports[1].Title != want {
				t.Errorf("the page's title is %q, want %q", reports[1].Title, want)
			}
			if control := reports[2]; !control.Ran || name == "request" && len(control.Requests) == 0 {
				t.Error("the same markup went unnoticed outside a card, so this test proves nothing")
			}
		})
	}
}

func TestCardsInANotebook(t *testing.T) {
	issues := `{"issues":[{"id":"ENG-412","title":"Retry uploads after a dropped connection","priority":2,"labels":[],"done":false}],"cursor":null}`
	calls := []card.Call{
		{
			Connection: "notion", Tool: "notion-search", Arguments: []byte(`{"query":"launch checklist"}`),
			Elapsed: 2400 * time.Millisecond, Progress: 3, Total: 8, Message: "Reading team spaces",
		},
		{
			Connection: "linear", Tool: "list_issues", Arguments: []byte(`{"team":"Engineering","state":"open","limit":1}`),
			Elapsed: 312 * time.Millisecond, Result: cardResult(t, cardText(issues)),
		},
		{
			Connection: "slack", Tool: "slack_post_message", Arguments: []byte(`{"channel":"#releases"}`), Elapsed: 95 * time.Millisecond,
			Result: cardJSON(t, cardObject{"isError": true, "content": []cardObject{cardText("The app is not a member of #releases.")}}),
		},
		{
			Connection: "browser", Tool: "browser_take_screenshot", Elapsed: 1100 * time.Millisecond,
			Result: cardResult(t, cardObject{"type": "image", "mimeType": "image/png", "data": cardImage(t, 240)}),
		},
		{
			Connection: "files", Tool: "read_file", Arguments: cardJSON(t, cardObject{"path": strings.Repeat("/nested", 30)}),
			Elapsed: 4 * time.Millisecond, Result: cardResult(t, cardText(strings.Repeat("unbroken", 100_000))),
		},
	}
	darkTheme := `<body data-jp-theme-light="false" style="background: #111">` + card.New(calls[1]).HTML()
	reports := cardInspect(t, cardNotebook(calls...), darkTheme)
	r := reports[0]

	for _, want := range []string{"Searching Notion", "37% Reading team spaces", "Listed issues", "Engineering", "not a member"} {
		if !strings.Contains(r.FoldedText, want) {
			t.Errorf("%q is not shown at first in:\n%s", want, r.FoldedText)
		}
	}
	if output := `      "id": "ENG-412",`; strings.Contains(r.FoldedText, output) || !strings.Contains(r.Text, output) {
		t.Error("output should be hidden until the card is clicked, and then indented")
	}
	if !slices.Equal(r.ImageWidths, []int{240}) || len(r.Requests) > 0 {
		t.Errorf("image widths are %v after requests %v", r.ImageWidths, r.Requests)
	}
	if r.Overflows || len(r.Unscoped) > 0 {
		t.Errorf("cards disturb the page: too wide: %v; unscoped styles: %v", r.Overflows, r.Unscoped)
	}
	if themed := reports[1].Backgrounds; r.Backgrounds.Light == r.Backgrounds.Dark || themed.Light != r.Backgrounds.Dark {
		t.Errorf("backgrounds are %+v, and %+v in a dark notebook", r.Backgrounds, themed)
	}
}

// cardInspect opens each document in Chromium. Run with -artifacts to keep the screenshots.
func cardInspect(t *testing.T, documents ...string) []cardReport {
	t.Helper()
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("install Chromium or set $CHROMIUM: %v", err)
	}
	dir := t.ArtifactDir()
	args := []string{filepath.Join("testdata", "cards.mjs"), chromium, dir}
	for i, document := range documents {
		file := filepath.Join(dir, fmt.Sprintf("%d.html", i))
		if err := os.WriteFile(file, []byte(document), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, file)
	}
	cmd := exec.CommandContext(t.Context(), "node", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("cards.mjs: %v", err)
	}
	var reports []cardReport
	if err := json.Unmarshal(out, &reports); err != nil {
		t.Fatal(err)
	}
	return reports
}

func cardNotebook(calls ...card.Call) string {
	page := `<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark">`
	for _, call := range calls {
		page += card.New(call).HTML()
	}
	return page
}

type cardObject = map[string]any

func cardText(text string) cardObject { return cardObject{"type": "text", "text": text} }

func cardResult(t *testing.T, blocks ...cardObject) []byte {
	return cardJSON(t, cardObject{"content": blocks})
}

func cardJSON(t *testing.T, value cardObject) []byte {
	t.Helper()
	raw, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

// cardImage returns a PNG gradient, which encoding/json writes as base64.
func cardImage(t *testing.T, width int) []byte {
	t.Helper()
	img := image.NewRGBA(image.Rect(0, 0, width, 64))
	for x := range width {
		for y := range 64 {
			img.Set(x, y, color.RGBA{R: uint8(x), G: uint8(100 + y), B: 220, A: 255})
		}
	}
	var out bytes.Buffer
	if err := png.Encode(&out, img); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
