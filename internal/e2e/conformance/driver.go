package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/plugins/builtin"
)

const (
	connection = "suite"
	// maxLogins is how often the driver, as a person might, follows the advice to log in.
	maxLogins      = 3
	scenarioTime   = time.Minute
	turnRetryDelay = 100 * time.Millisecond
)

// A driver is the user of a host during one scenario.
type driver struct {
	ctx  context.Context
	host *host.Host
	// given is what the suite tells the client, such as its id and secret.
	given gjson.Result
}

func drive(ctx context.Context, serverURL string) error {
	name := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	s := findScenario(name)
	if s == nil {
		return fmt.Errorf("the driver does not know the scenario %q", name)
	}
	// The suite starts every scenario at once. Taking turns leaves each one the
	// machine, and the usual callback ports.
	turn := flock.New(os.Getenv(turnVariable))
	if _, err := turn.TryLockContext(ctx, turnRetryDelay); err != nil {
		return fmt.Errorf("waiting for a turn: %w", err)
	}
	defer turn.Close()
	ctx, cancel := context.WithTimeout(ctx, scenarioTime)
	defer cancel()

	if err := s.judge(s.playAt(ctx, serverURL)); err != nil {
		return err
	}
	fmt.Println(driverDone)
	return nil
}

func (s *scenario) playAt(ctx context.Context, serverURL string) error {
	dir, err := os.MkdirTemp("", "agent-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	h, err := host.New(&host.Options{AgentDir: dir, Builtins: builtin.Infos()})
	if err != nil {
		return err
	}
	defer h.Close()

	given := gjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT"))
	server, env := host.Server{URL: serverURL}, os.Environ()
	if s.oauth != nil {
		var secrets []string
		server.OAuth = true
		server.AuthOptions, secrets = s.authOptions(given)
		env = append(env, secrets...)
	}
	d := &driver{ctx: ctx, host: h.For(host.Caller{Env: env, Elicitation: true}), given: given}
	if _, err := d.host.AddServer(ctx, connection, server, nil); err != nil {
		return err
	}
	return s.play(d)
}

// authOptions fills in the scenario's options from what the suite gave. A
// secret goes in a variable, as a user's must.
func (s *scenario) authOptions(given gjson.Result) (options json.RawMessage, env []string) {
	filled := map[string]string{}
	for option, value := range s.oauth {
		field, fromSuite := strings.CutPrefix(value, "$")
		switch {
		case strings.HasSuffix(option, "Variable"):
			value = strings.ToUpper(field)
			env = append(env, value+"="+given.Get(field).Str)
		case fromSuite:
			value = given.Get(field).Str
		}
		filled[option] = value
	}
	options, _ = json.Marshal(filled) // Strings always encode.
	return options, env
}

// judge holds a scenario that must fail to failing for the right reason. The
// suite would accept any failure at the right moment.
func (s *scenario) judge(outcome error) error {
	switch {
	case s.refusal == "":
		return outcome
	case outcome == nil:
		return fmt.Errorf("the client went ahead, and should have said %q", s.refusal)
	case !strings.Contains(outcome.Error(), s.refusal):
		return fmt.Errorf("the client should have said %q, and said: %w", s.refusal, outcome)
	}
	return nil
}

// login plays the browser with a GET, which the suite's provider redirects at
// once to the real callback listener.
func (d *driver) login() error {
	var browser sync.WaitGroup
	defer browser.Wait()
	ctx, abandon := context.WithCancelCause(d.ctx)
	defer abandon(nil)
	_, err := d.host.Login(ctx, connection, &host.LoginOptions{NoBrowser: true, ShowURL: func(url string) {
		browser.Go(func() {
			resp, err := (&http.Client{Timeout: scenarioTime}).Get(url)
			if err != nil {
				abandon(err)
				return
			}
			resp.Body.Close()
		})
	}})
	if err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	return nil
}

// call accepts any question that the tool asks with answer.
func (d *driver) call(tool, arguments, answer string) error {
	result, err := d.host.Call(d.ctx, connection, tool, json.RawMessage(arguments), &host.CallOptions{
		Elicit: func(context.Context, host.Elicitation) (host.Answer, error) {
			return host.Answer{Action: host.Accept, Content: json.RawMessage(answer)}, nil
		},
	})
	if err != nil {
		return err
	}
	return result.Err()
}
