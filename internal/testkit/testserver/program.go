package testserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// stubbornness bounds how long a process outstays its input, so that one which a
// failed test leaves behind still goes away.
const stubbornness = 2 * time.Minute

// Main is the whole of the testserver program, given its arguments:
//
//	testserver [-script JSON|@FILE] [-listen ADDRESS] [ignored ...]
//
// With -listen it prints its streamable HTTP URL and serves until killed.
func Main(args []string) error {
	flags := flag.NewFlagSet("testserver", flag.ContinueOnError)
	source := flags.String("script", "{}", "the script as JSON, or @file")
	address := flags.String("listen", "", "serve HTTP on this address, such as 127.0.0.1:0")
	child := flags.Bool("child", false, "be the stubborn child")
	if err := flags.Parse(args); err != nil {
		return err
	}
	script, err := loadScript(*source)
	if err != nil {
		return fmt.Errorf("reading the script: %w", err)
	}
	if *child {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGPIPE)
		script.Journal.record(ChildStarted, "")
		time.Sleep(stubbornness)
		return nil
	}
	s := New(script)
	s.exit = os.Exit
	if *address == "" {
		return s.runStdio()
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	return http.Serve(listener, s)
}

func loadScript(source string) (script Script, err error) {
	data := []byte(source)
	if path, ok := strings.CutPrefix(source, "@"); ok {
		if data, err = os.ReadFile(path); err != nil {
			return script, err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&script)
	return script, err
}

func (s *Server) runStdio() error {
	behave, journal := s.script.Stdio, s.script.Journal
	if journal != "" || behave.IgnoreTERM {
		s.watchTERM()
	}
	journal.record(Started, "")
	if behave.StubbornChild {
		if err := s.startStubbornChild(); err != nil {
			return err
		}
	}
	_, _ = io.WriteString(os.Stdout, behave.Banner)
	_, _ = io.WriteString(os.Stderr, expand(behave.Stderr, "", nil))
	if behave.ExitCode != 0 {
		s.exit(behave.ExitCode)
	}
	time.Sleep(time.Duration(behave.StartDelayMs) * time.Millisecond)

	s.ServeStream(os.Stdin, os.Stdout)

	journal.record(EOF, "")
	if behave.IgnoreEOF {
		time.Sleep(stubbornness)
	}
	time.Sleep(time.Duration(behave.LingerMs) * time.Millisecond)
	journal.record(CleanExit, "")
	return nil
}

func (s *Server) watchTERM() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	go func() {
		for range signals {
			s.script.Journal.record(Terminated, "")
			if !s.script.Stdio.IgnoreTERM {
				s.exit(128 + int(syscall.SIGTERM))
			}
		}
	}()
}

func (s *Server) startStubbornChild() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(self, "-child", "-script", Script{Journal: s.script.Journal}.JSON())
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	return child.Start()
}

// ServeStream serves one client over newline-delimited JSON until in ends.
func (s *Server) ServeStream(in io.Reader, out io.WriteCloser) {
	var writing sync.Mutex
	var deaf atomic.Bool
	pipe := &link{
		deafen: func() { deaf.Store(true) },
		drop:   func() { out.Close() },
		send: func(frame string) {
			writing.Lock()
			defer writing.Unlock()
			if n := s.script.Stdio.StderrFlood; n > 0 {
				_, _ = io.WriteString(os.Stderr, strings.Repeat("e", n))
			}
			_, _ = io.WriteString(out, s.script.Stdio.Noise+frame+*cmp.Or(s.script.Stdio.Ending, new("\n")))
		},
	}
	client := &session{}
	// A call cancelled just before the input ended must still reach the journal.
	var answering sync.WaitGroup
	defer answering.Wait()
	ctx, stop := context.WithCancelCause(s.closed)
	defer stop(errStopping)
	for lines := bufio.NewReaderSize(in, 1<<16); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		if deaf.Load() {
			time.Sleep(stubbornness)
			return
		}
		m := parseMessage(strings.TrimSpace(line))
		s.recordMessage(m)
		if m.method == "notifications/initialized" {
			defer s.listen(pipe, "{}")()
		}
		if answer := s.accept(&call{message: m, link: pipe, ctx: ctx, session: client}); answer != nil {
			answering.Go(answer)
		}
	}
}
