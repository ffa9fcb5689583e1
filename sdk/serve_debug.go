package sdk

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/handshake"
)

// serveDebug serves any number of hosts, one after another, until interrupted.
func serveDebug(name string, register func(*grpc.Server), shutdown func()) {
	hclog.SetDefault(hclog.New(&hclog.LoggerOptions{Name: name, Level: hclog.Trace}))
	dir, err := system.NewTempDir()
	if err != nil {
		fatalf("%v", err)
	}
	listener, err := net.Listen("unix", filepath.Join(dir.Path, "socket"))
	if err != nil {
		fatalf("%v", err)
	}
	server := newGRPCServer(nil)
	register(server)

	interrupts, ends := system.CatchSignals()
	go func() {
		select {
		case <-interrupts:
		case <-ends:
		}
		server.Stop()
	}()
	fmt.Println(system.ShellExport(handshake.ReattachVariable, name+"="+listener.Addr().String()))
	_ = server.Serve(listener)
	shutdown()
	dir.Remove()
	os.Exit(0)
}
