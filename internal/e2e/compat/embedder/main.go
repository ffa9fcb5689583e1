// Command embedder is a program that embeds the host as release 0.1.0 offered it,
// so that the tests can build it against that release and against today's code.
//
//	embedder AGENT-DIRECTORY URL
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/plugins/builtin"
)

func main() {
	builtin.Serve()
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, agentDir, url string) error {
	h, err := host.New(&host.Options{AgentDir: agentDir, Builtins: builtin.Infos()})
	if err != nil {
		return err
	}
	defer h.Close()

	if _, err := h.AddServer(ctx, "demo", host.Server{URL: url}, nil); err != nil {
		return err
	}
	result, err := h.Call(ctx, "demo", "echo", []byte(`{"id":9007199254740993}`), nil)
	if err != nil {
		return err
	}
	row, err := h.Connection("demo")
	if err != nil {
		return err
	}
	fmt.Printf("%s\n%s\n", result.Structured(), row.Status)

	_, err = h.Tools(ctx, "absent")
	if e, ok := errors.AsType[*host.Error](err); ok && e.Code == host.CodeNotFound {
		fmt.Println("not found")
	}
	return nil
}
