package mcpclient

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestStderrIsSentByLineAndAPromptAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines := make(chan string, 10)
		relay := &stderrRelay{send: func(line string) { lines <- line }}
		_, _ = io.WriteString(relay, "one\r\nt")
		_, _ = io.WriteString(relay, "wo\nkey "+strings.Repeat("s", maxStderrLine)+"\nOpen this page: ")
		got := []string{<-lines, <-lines, <-lines, <-lines}
		if want := []string{"one", "two", "key …", "Open this page: "}; !slices.Equal(got, want) {
			t.Errorf("got %.40q, want %q", got, want)
		}
	})
}

func TestStderrFloodNeverWaitsForTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const written = 100_000
		var lines []string
		relay := &stderrRelay{send: func(line string) {
			time.Sleep(time.Hour)
			lines = append(lines, line)
		}}
		start := time.Now()
		_, _ = io.WriteString(relay, strings.Repeat("line\n", written))
		if waited := time.Since(start); waited > 0 {
			t.Errorf("the server waited for %v", waited)
		}
		relay.close()
		if want := fmt.Sprintf("[%d lines skipped]", written-maxStderrPerSecond); len(lines) != maxStderrPerSecond+1 || lines[maxStderrPerSecond] != want {
			t.Errorf("got %d lines, ending with %q", len(lines), lines[len(lines)-1])
		}
	})
}
