package sdk

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/prime-mcp/prime/internal/base/pipes"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/handshake"
)

// servePipes serves on the pipes that the host offered, until it asks us to stop.
func servePipes(conn *pipes.Conn, register func(*grpc.Server)) {
	removeSocketDir()
	// The host reads our real output. go-plugin still wants some to forward, and
	// would log its end through a logger that only plugin.Serve can set.
	silence, _ := io.Pipe()
	server := &plugin.GRPCServer{
		Plugins: handshake.Plugins(register),
		Server:  newGRPCServer,
		DoneCh:  make(chan struct{}),
		Stdout:  silence,
		Stderr:  silence,
	}
	if err := server.Init(); err != nil {
		fatalf("%v", err)
	}
	fmt.Println(handshake.Line{
		CoreVersion: plugin.CoreProtocolVersion,
		Version:     handshake.Version,
		Network:     pipes.Network,
		Protocol:    plugin.ProtocolGRPC,
	})
	server.Serve(conn.Listener())
}

// serveSocket is servePipes for a host that offered no pipes.
func serveSocket(register func(*grpc.Server)) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake.Config,
		Plugins:         handshake.Plugins(register),
		GRPCServer:      newGRPCServer,
		// go-plugin says only here why it cannot listen, so this log is never off.
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Error, DisableTime: true}),
	})
}

// removeSocketDir removes the directory that the host made for our socket, in
// case the host does not live to do so.
func removeSocketDir() {
	dir := os.Getenv(plugin.EnvUnixSocketDir)
	if dir == "" {
		return
	}
	sockets, _ := filepath.Glob(filepath.Join(dir, "plugin*"))
	for _, path := range append(sockets, dir) {
		_ = os.Remove(path)
	}
}

// exitWithHost exits when the system asks for that, or the host is gone. Standard input
// is a pipe that only the host holds, so it ends even if the host is killed outright.
func exitWithHost(shutdown func()) {
	_, ends := system.CatchSignals() // Ctrl-C is for the host to act on.
	leave := sync.OnceFunc(func() { exit(shutdown) })
	go func() {
		<-ends
		leave()
	}()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		leave()
	}()
}
