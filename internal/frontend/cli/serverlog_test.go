package cli

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// watchedLog returns a log on a terminal, and a function that takes what it has written.
func watchedLog(t *testing.T) (*serverLog, func() string) {
	var mu sync.Mutex
	var written strings.Builder
	log := &serverLog{watched: true, queue: lineQueue{write: func(text string) {
		mu.Lock()
		defer mu.Unlock()
		written.WriteString(text)
	}}}
	return log, func() string {
		log.flush(t.Context())
		mu.Lock()
		defer mu.Unlock()
		defer written.Reset()
		return written.String()
	}
}

func stderrLine(text string) host.Event {
	return host.Event{Connection: "db", Kind: host.EventStderr, Text: text}
}

func TestStderrShowsOnlyIfWeAreStillWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, written := watchedLog(t)

		// A slow start that ends soon after its banner.
		log.beginWait()
		time.Sleep(time.Minute)
		log.observe(stderrLine("running on stdio"))
		time.Sleep(stderrDelay / 2)
		log.endWait()

		log.beginWait()
		time.Sleep(time.Minute)
		log.observe(stderrLine("sign in at"))
		primetest.WantEqual(t, "at first", written(), "")
		time.Sleep(2 * stderrDelay)
		log.observe(stderrLine("https://login.example\x1b[2J"))
		primetest.WantEqual(t, "later", written(), "db │ sign in at\ndb │ https://login.example\n")

		for range 10 * shownLines {
			log.observe(stderrLine("chatter"))
		}
		flood := written()
		primetest.WantEqual(t, "lines of a flood", strings.Count(flood, "chatter"), shownLines-2)
		primetest.WantContains(t, flood, "--trace")
	})
}

func TestAStalledStderrHoldsUpNoServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resume := make(chan struct{})
		var written strings.Builder
		queue := lineQueue{write: func(text string) {
			<-resume
			written.WriteString(text)
		}}
		for range 3 * queuedLines {
			queue.add("line")
		}
		close(resume)
		queue.flush(t.Context())
		primetest.WantContains(t, written.String(), "line\n", "dropped")
	})
}
