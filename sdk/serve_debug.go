package sdk

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/prime-mcp/prime/internal/base/scratch"
	"github.com/prime-mcp/prime/internal/contract/handshake"
)

// serveDebug serves any number of hosts, one after another, until interrupted.
func serveDebug(name string, register func(*grpc.Server), shutdown func()) {
	hclog.SetDefault(hclog.New(&hclog.LoggerOptions{Name: name, Level: hclog.Trace}))
	dir, err := scratch.New()
	if err != nil {
		fatalf("%v", err)
	}
	listener, err := net.Listen("unix", filepath.Join(dir.Path, "socket"))
	if err != nil {
		fatalf("%v", err)
	}
	server := newGRPCServer(nil)
	register(server)

	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, server.Stop)
	fmt.Printf("export %s=%s=%s\n", handshake.ReattachVariable, name, listener.Addr())
	_ = server.Serve(listener)
	shutdown()
	dir.Remove()
	os.Exit(0)
}
