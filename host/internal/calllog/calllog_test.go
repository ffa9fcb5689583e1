package calllog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func call(t *testing.T, l *Log, e Entry) {
	t.Helper()
	e.Time = cmp.Or(e.Time, time.Now())
	err := l.Begin(&e)
	e.Outcome = OK
	if err := errors.Join(err, l.Update(&e)); err != nil {
		t.Error(err)
	}
}

func newLog(t *testing.T, dir string) *Log {
	l := &Log{Dir: dir}
	t.Cleanup(l.Close)
	return l
}

// tools reads the log as "tool:outcome tool:outcome".
func tools(t *testing.T, l *Log, q Query) string {
	t.Helper()
	entries, err := l.Read(q)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, e := range entries {
		words = append(words, e.Tool+":"+string(e.Outcome))
	}
	return strings.Join(words, " ")
}

func TestSixteenWritersLoseNoLineAcrossARotation(t *testing.T) {
	const writers, calls = 16, 100
	dir := t.TempDir()
	var group sync.WaitGroup
	for writer := range writers {
		own := newLog(t, dir)
		group.Go(func() {
			for n := range calls {
				call(t, own, Entry{Tool: fmt.Sprint(writer, "-", n), Dir: strings.Repeat("d", 3*fileBytes/writers/calls)})
			}
		})
	}
	group.Wait()
	l := newLog(t, dir)
	ended := slices.Compact(slices.Sorted(strings.FieldsSeq(tools(t, l, Query{}))))
	if len(l.numbers()) < 3 || len(ended) != writers*calls || strings.Contains(fmt.Sprint(ended), string(Unknown)) {
		t.Errorf("%d files hold %d calls", len(l.numbers()), len(ended))
	}
}

func TestTheLogStaysUnder32MiB(t *testing.T) {
	l := newLog(t, t.TempDir())
	for range 700 {
		call(t, l, Entry{Dir: strings.Repeat("d", 60<<10)})
	}
	var total int64
	for _, number := range l.numbers() {
		info, _ := os.Stat(l.path(number))
		total += info.Size()
	}
	if total > 32<<20 || total < 24<<20 {
		t.Errorf("it has %d bytes", total)
	}
}

func TestReading(t *testing.T) {
	l := newLog(t, t.TempDir())
	call(t, l, Entry{Connection: "a", Tool: "new"})
	call(t, l, Entry{Connection: "a", Tool: "old", Time: time.Now().Add(-2 * time.Hour)})
	if err := l.Begin(&Entry{Connection: "b", Tool: "killed", Time: time.Now()}); err != nil {
		t.Fatal(err)
	}
	if _, err := l.file.WriteString("\x00not JSON\n" + `{"callId":"half","time":"20`); err != nil {
		t.Fatal(err)
	}
	call(t, l, Entry{Connection: "b", Tool: "last"})
	for query, want := range map[Query]string{
		{}:                                  "old:ok new:ok killed:unknown last:ok",
		{Connection: "a"}:                   "old:ok new:ok",
		{Since: time.Now().Add(-time.Hour)}: "new:ok killed:unknown last:ok",
	} {
		if got := tools(t, l, query); got != want {
			t.Errorf("%+v: got %s", query, got)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add(`{"callId":"a","time":"2026-01-02T03:04:05Z","tool":"t"}`, `{"callId":"a","outcome":"ok"}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		r := new(Log).newReader(Query{})
		r.add([]byte(first))
		r.add([]byte(second))
		if _, err := json.Marshal(r.take(func(*Entry) bool { return true })); err != nil {
			t.Errorf("what was read cannot be printed: %v", err)
		}
	})
}
