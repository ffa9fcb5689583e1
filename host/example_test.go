package host_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/plugins/builtin"
)

// A program that embeds the host is also its plugins, so its main begins with
// builtin.Serve().
func Example() {
	ctx := context.Background()
	dir, url, cleanUp := scratch()
	defer cleanUp()

	h, err := host.New(&host.Options{AgentDir: dir, Builtins: builtin.Infos()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	if _, err := h.AddServer(ctx, "demo", host.Server{URL: url}, nil); err != nil {
		log.Fatal(err)
	}
	result, err := h.Call(ctx, "demo", "echo", []byte(`{"id":9007199254740993}`), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", result.Structured())

	row, _ := h.Connection("demo")
	fmt.Println(row.Status)
	// Output:
	// {"id":9007199254740993}
	// connected
}

func ExampleError() {
	dir, _, cleanUp := scratch()
	defer cleanUp()
	h, _ := host.New(&host.Options{AgentDir: dir, Builtins: builtin.Infos()})
	defer h.Close()

	_, err := h.Tools(context.Background(), "linear")
	if e, ok := errors.AsType[*host.Error](err); ok && e.Code == host.CodeCredentials {
		fmt.Println(e.Message)
		fmt.Println(e.Hint)
	}
	// Output:
	// linear is not connected
	// Run "prime mcp login linear" to connect it.
}

func ExampleHost_SearchServices() {
	dir, _, cleanUp := scratch()
	defer cleanUp()
	h, _ := host.New(&host.Options{AgentDir: dir, Builtins: builtin.Infos()})
	defer h.Close()

	page, err := h.SearchServices("notion", 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(page.Services[0].Label, page.Services[0].Status)
	// Output: Notion not_connected
}

// scratch returns an empty agent directory and the URL of a server.
func scratch() (dir, url string, cleanUp func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(testserver.New(testserver.Script{}))
	return dir, server.URL, func() {
		server.Close()
		_ = os.RemoveAll(dir)
	}
}
