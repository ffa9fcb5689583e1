package approval

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prime-mcp/prime/host/internal/resolve"
)

func request() Request {
	return Request{Identity: resolve.Identity{Client: "c", Dir: "/p"}, Connection: "db", Tool: "drop", Arguments: []byte(`{"table":"<a>"}`), Terms: "t"}
}

func approved(t *testing.T) Queue {
	t.Helper()
	q := Queue{t.TempDir()}
	if _, err := q.Wait(t.Context(), request()); err != nil {
		t.Fatal(err)
	}
	if spent, err := q.Spend(t.Context(), request()); spent || err != nil {
		t.Fatalf("before any yes: %v, %v", spent, err)
	}
	if err := q.Answer(t.Context(), q.Waiting(nil)[0], true); err != nil {
		t.Fatal(err)
	}
	return q
}

func TestAYesIsForThatCallAlone(t *testing.T) {
	q := approved(t)
	for name, change := range map[string]func(*Request){
		"client":     func(r *Request) { r.Client = "other" },
		"directory":  func(r *Request) { r.Dir = "/other" },
		"project":    func(r *Request) { r.Project = "/other" },
		"profile":    func(r *Request) { r.Profile = "other" },
		"connection": func(r *Request) { r.Connection = "other" },
		"tool":       func(r *Request) { r.Tool = "other" },
		"arguments":  func(r *Request) { r.Arguments = []byte(`{"table":"<a>","table":"b"}`) },
		"terms":      func(r *Request) { r.Terms = "other" },
	} {
		other := request()
		change(&other)
		if spent, err := q.Spend(t.Context(), other); spent || err != nil {
			t.Errorf("with another %s: %v, %v", name, spent, err)
		}
	}
	respaced := request()
	respaced.Arguments = []byte(`{ "table": "<a>" }`)
	if spent, err := q.Spend(t.Context(), respaced); !spent || err != nil {
		t.Errorf("the same call: %v, %v", spent, err)
	}
}

func TestOneOfManyRacersSpendsAYes(t *testing.T) {
	q := approved(t)
	var winners atomic.Int32
	var racers sync.WaitGroup
	for range 16 {
		racers.Go(func() {
			spent, err := q.Spend(t.Context(), request())
			if err != nil {
				t.Error(err)
			}
			if spent {
				winners.Add(1)
			}
		})
	}
	racers.Wait()
	if winners.Load() != 1 {
		t.Errorf("%d spent it", winners.Load())
	}
}

func TestAYesLastsFifteenMinutes(t *testing.T) {
	for age, want := range map[time.Duration]bool{14 * time.Minute: true, 16 * time.Minute: false, -time.Hour: false} {
		q, r := Queue{t.TempDir()}, request()
		r.ID = "x"
		if err := q.write(record{1, r, time.Now().Add(-age)}); err != nil {
			t.Fatal(err)
		}
		if spent, err := q.Spend(t.Context(), r); spent != want || err != nil {
			t.Errorf("after %v: %v, %v", age, spent, err)
		}
	}
}

func TestAnEditedCallIsNeitherShownNorReplaced(t *testing.T) {
	q := Queue{t.TempDir()}
	if _, err := q.Wait(t.Context(), request()); err != nil {
		t.Fatal(err)
	}
	path := q.path(request())
	data, _ := os.ReadFile(path)
	edited := bytes.Replace(data, []byte("drop"), []byte("read"), 1)
	if err := os.WriteFile(path, edited, 0o600); err != nil {
		t.Fatal(err)
	}
	var warning string
	waiting := q.Waiting(func(text string) { warning = text })
	_, err := q.Wait(t.Context(), request())
	after, _ := os.ReadFile(path)
	if len(waiting) > 0 || !strings.Contains(warning, path) || err == nil || !bytes.Equal(after, edited) {
		t.Errorf("got %v, %q, %v, %s", waiting, warning, err, after)
	}
}

func TestTextHidesNothing(t *testing.T) {
	r := request()
	r.Tool, r.Arguments = "a\x1b[2K\nb", []byte("{\"sql\":\"x\u202ey\\nz\",\"n\":9007199254740993}")
	want := "c in /p wants to call a⟦U+001B⟧[2K⟦U+000A⟧b on db with:\n  {\n    \"sql\": \"x⟦U+202E⟧y\\nz\",\n    \"n\": 9007199254740993\n  }"
	if r.Text() != want {
		t.Errorf("got %s", r.Text())
	}
}
