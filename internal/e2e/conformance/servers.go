package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	referencePackage = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"
	serveToken       = "conformance"
)

// needSampling are the server scenarios that cannot pass through prime, which does not relay that.
var needSampling = []string{
	"tools-call-sampling",
	"input-required-result-basic-sampling",
	"input-required-result-multiple-input-requests",
	"input-required-result-capability-check",
}

// runServers builds go-sdk's reference server and prime, and has [compareServers] run
// where the suite does.
func runServers(ctx context.Context, s *suite) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, words := range [][]string{
		{"go", "build", "-o", s.dir, referencePackage, "./cmd/prime"},
		append(slices.Clip(s.isolate), self, "-compare", s.dir),
	} {
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if cmd.Run() != nil {
			return errBelowTheBar // It has said why.
		}
	}
	return nil
}

// compareServers plays the server scenarios of both eras against the reference server,
// directly and through serve --bare, with that server on HTTP and on stdio.
func compareServers(ctx context.Context, dir string) error {
	c := &comparison{dir: dir}
	defer c.stop()
	reference, failed := filepath.Join(dir, "everything-server"), 0
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		direct, err := c.start(ctx, reference, fmt.Sprintf("-stateless=%t", revision >= "2026"), "-http")
		if err != nil {
			return err
		}
		expected, err := c.play(ctx, direct, revision)
		if err != nil {
			return err
		}
		for _, entry := range [][]string{{"http", "--url", direct}, {"stdio", "--", reference}} {
			name := entry[0] + "-" + revision
			served, err := c.serve(ctx, name, entry[1:])
			if err != nil {
				return err
			}
			got, err := c.play(ctx, served, revision)
			if err != nil {
				return err
			}
			failed += reportServers(name, expected, got)
		}
	}
	if failed > 0 {
		return errBelowTheBar
	}
	return nil
}

// reportServers returns how many scenarios pass directly and not through prime.
func reportServers(name string, direct, served tally) (failed int) {
	passDirectly, passed := 0, 0
	for scenario, faults := range direct {
		if len(faults) > 0 {
			continue
		}
		passDirectly++
		switch faults, played := served[scenario]; {
		case played && len(faults) == 0:
			passed++
		case !slices.Contains(needSampling, scenario):
			failed++
			fmt.Printf("FAIL %s\n       %s\n", scenario, strings.Join(faults, "\n       "))
		}
	}
	fmt.Printf("serve --bare, %s: %d of the %d scenarios that pass directly passed, %d need sampling, %d failed\n",
		name, passed, passDirectly, passDirectly-passed-failed, failed)
	if passDirectly == 0 {
		return 1
	}
	return failed
}

// A comparison holds the servers that it has started.
type comparison struct {
	dir   string
	stops []func()
}

func (c *comparison) stop() {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
}

func (c *comparison) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "PRIME_AGENT_CODING_AGENT_DIR="+filepath.Join(c.dir, "agent"), "SERVE_TOKEN="+serveToken)
	return cmd
}

// start runs a server whose last argument is to be its address, and returns its URL.
func (c *comparison) start(ctx context.Context, program string, args ...string) (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address := free.Addr().String()
	free.Close()
	cmd := c.command(ctx, program, append(args, address)...)
	if err := cmd.Start(); err != nil {
		return "", err
	}
	c.stops = append(c.stops, func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return "http://" + address + "/mcp", conn.Close()
		}
	}
	return "", fmt.Errorf("%s does not listen", program)
}

// serve adds a server and serves it bare. The suite cannot send a token, so a proxy adds that.
func (c *comparison) serve(ctx context.Context, name string, entry []string) (string, error) {
	prime := filepath.Join(c.dir, "prime")
	if out, err := c.command(ctx, prime, append([]string{"mcp", "add", name}, entry...)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	served, err := c.start(ctx, prime, "mcp", "serve", name, "--bare", "--token-env-var", "SERVE_TOKEN", "--listen")
	if err != nil {
		return "", err
	}
	target, err := url.Parse(served)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL = target // The Host header stays, as a scenario checks it.
			r.Out.Header.Set("Authorization", "Bearer "+serveToken)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	c.stops = append(c.stops, proxy.CloseClientConnections)
	return proxy.URL + "/mcp", err
}

// play returns the faults of each server scenario of a revision.
func (c *comparison) play(ctx context.Context, serverURL, revision string) (tally, error) {
	results, err := os.MkdirTemp(c.dir, "server-")
	if err != nil {
		return nil, err
	}
	// Its exit status only says that some scenario failed.
	_ = exec.CommandContext(ctx, "node", suiteScript, "server", "--url", serverURL, "--requirements", revision, "-o", results).Run()
	runs, err := os.ReadDir(results)
	t := tally{}
	for _, run := range runs {
		// The suite appends the time to a scenario's name.
		name := run.Name()[:max(0, len(run.Name())-len("-2006-01-02T15-04-05-000Z"))]
		r, err := readResult(results, name)
		if r == nil || err != nil {
			return nil, fmt.Errorf("cannot read the result in %s: %w", run.Name(), err)
		}
		t[strings.TrimPrefix(name, "server-")] = r.checkFaults()
	}
	return t, err
}
