// Command conformance runs the official MCP suite against prime, as a client and as a server.
//
//	npm ci --prefix internal/e2e/interop --ignore-scripts
//	go run ./internal/e2e/conformance [-keep DIR] [CLIENT-SCENARIO… | servers]
//
// One program has three parts. As the runner it starts the suite and grades
// the results. The suite starts it again for each scenario as the driver,
// which uses the real host. The host starts it as each plugin.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/prime-mcp/prime/plugins/builtin"
)

func main() {
	builtin.Serve()
	keep := flag.String("keep", "", "keep the suite's results in this new `directory`")
	serverURL := flag.String("drive", "", "be the client of one scenario, at this `URL` (the suite passes it)")
	programs := flag.String("compare", "", "play the server scenarios with the programs in this `directory` (the runner passes it)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch {
	case *serverURL != "":
		err = drive(ctx, *serverURL)
	case *programs != "":
		err = compareServers(ctx, *programs)
	default:
		err = run(ctx, *keep, flag.Args())
	}
	stop()
	if err != nil {
		if !errors.Is(err, errBelowTheBar) { // The tally has said so, and stays the last line.
			fmt.Fprintln(os.Stderr, "conformance:", err)
		}
		os.Exit(1)
	}
}
