package plugintest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

const defaultPatience = 10 * time.Second

// A Program is the executable to check.
type Program struct {
	// Name is what the report calls it.
	Name string
	Path string
	Args []string
}

// Config adjusts the checks.
type Config struct {
	// Options, if not nil, must be ones that work. They add a live round trip:
	// a transport lists its server's tools, and an auth plugin gives a credential.
	Options json.RawMessage
	// Endpoint is the server that an auth plugin is asked about in the round
	// trip. The default is a loopback address that never answers.
	Endpoint string
	// Environ stands for the host's environment. The default is this process's.
	Environ []string
	// Patience is how long the plugin has for each step; ten seconds by default.
	Patience time.Duration
	// Logger receives the plugin's log, and Redact is applied to each line. Both may be nil.
	Logger hclog.Logger
	Redact func(string) string
}

// An Outcome is how a check went.
type Outcome string

// The outcomes. A check is skipped if it needs options, or follows a failure
// that leaves nothing to check.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// A Result is one point of the contract.
type Result struct {
	Check   string
	Outcome Outcome
	// Detail says what was seen. A failure's may quote the plugin, unredacted.
	Detail string
}

// A Report has a result for every check, always in the same order.
type Report struct {
	// Info is zero if the plugin did not describe itself.
	Info    sdk.Info
	Results []Result
}

// OK reports whether no check failed.
func (r Report) OK() bool {
	return !slices.ContainsFunc(r.Results, func(result Result) bool { return result.Outcome == Failed })
}

// skip is a check's reason for not running.
type skip string

func (s skip) Error() string { return string(s) }

type checker struct {
	Config
	program Program
	info    sdk.Info
}

// Check runs program once for each check, so that one failure does not cause
// the next. A login may be begun, but no URL is opened. config may be nil.
func Check(ctx context.Context, program Program, config *Config) Report {
	c := &checker{program: program}
	if config != nil {
		c.Config = *config
	}
	if c.Environ == nil {
		c.Environ = os.Environ()
	}
	c.Patience = cmp.Or(c.Patience, defaultPatience)

	var results []Result
	var blocked skip
	for _, check := range []struct {
		name string
		run  func(context.Context, *launch.Process) (seen string, err error)
		// essential checks establish what the later ones go by.
		essential bool
	}{
		{"handshake", c.handshake, true},
		{"self-description", c.selfDescription, true},
		{"option schema", c.optionSchema, true},
		{"bad options", c.badOptions, false},
		{"cancellation", c.cancellation, false},
		{"exit on a lost host", c.lostHost, false},
		{"round trip", c.roundTrip, false},
	} {
		result := Result{check.name, Skipped, string(blocked)}
		if blocked == "" {
			result.Outcome, result.Detail = judge(c.withProcess(ctx, check.run))
		}
		if result.Outcome == Failed && check.essential {
			blocked = skip("the " + check.name + " failed")
		}
		results = append(results, result)
	}
	return Report{Info: c.info, Results: results}
}

func judge(seen string, err error) (Outcome, string) {
	if reason, ok := errors.AsType[skip](err); ok {
		return Skipped, string(reason)
	}
	if e, ok := errors.AsType[*sdk.Error](err); ok {
		lines := slices.DeleteFunc([]string{err.Error(), e.Detail, e.Hint}, func(line string) bool { return line == "" })
		return Failed, strings.Join(lines, "\n")
	}
	if err != nil {
		return Failed, err.Error()
	}
	return Passed, seen
}

func (c *checker) withProcess(ctx context.Context, check func(context.Context, *launch.Process) (string, error)) (string, error) {
	starting, cancel := context.WithTimeout(ctx, c.Patience)
	defer cancel()
	process, err := launch.Start(starting, launch.Config{
		Name: c.program.Name,
		Path: c.program.Path,
		Args: c.program.Args,
		// Only the ambient part, so that a plugin under a debugger is not taken for it.
		Environ: sdk.Ambient(c.Environ),
		Logger:  c.Logger,
		Redact:  c.Redact,
	})
	if err != nil {
		return "", err
	}
	defer process.Stop()
	return check(ctx, process)
}

// promptly runs one step, and fails it if it outlasts the patience.
func (c *checker) promptly(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.Patience)
	defer cancel()
	if err := step(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fmt.Errorf("no answer within %v", c.Patience)
}

func (c *checker) describe(ctx context.Context, p *launch.Process) (info sdk.Info, err error) {
	err = c.promptly(ctx, func(ctx context.Context) error {
		info, err = p.Describe(ctx)
		return err
	})
	return info, err
}

// variables returns what the host would supply with those options.
func (c *checker) variables(options json.RawMessage) map[string]string {
	return launch.Variables(c.info, launch.References(c.info, options), func(name string) string {
		for _, entry := range slices.Backward(c.Environ) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	})
}

func (c *checker) authRequest(endpoint string, options json.RawMessage) *sdk.AuthRequest {
	// Nothing is saved, so nothing that can be used only once should be spent.
	return &sdk.AuthRequest{Endpoint: endpoint, Options: sdk.Options(options), Env: c.variables(options), ReadOnly: true}
}

func (c *checker) connect(options json.RawMessage) launch.Connect {
	return launch.Connect{Options: options, Env: c.variables(options)}
}

// use makes the first call that a host would: Resolve, or a session.
func (c *checker) use(ctx context.Context, p *launch.Process, endpoint string, options json.RawMessage) error {
	if c.info.Kind == sdk.KindAuth {
		_, err := p.Resolve(ctx, c.authRequest(endpoint, options))
		return err
	}
	session, err := p.Open(ctx, c.connect(options))
	if err == nil {
		session.Close()
	}
	return err
}

// breakage returns err unless it is an orderly refusal, which the plugin made
// itself. launch begins its own verdicts on a plugin with the plugin's name.
func (c *checker) breakage(err error) error {
	e, ok := errors.AsType[*sdk.Error](err)
	if ok && (e.Kind != sdk.Closed || !strings.HasPrefix(e.Message, "plugin "+c.program.Name+" ")) {
		return nil
	}
	return err
}
