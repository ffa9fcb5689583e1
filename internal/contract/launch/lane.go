package launch

import (
	"context"
	"sync"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// A lane is one stream that carries call after call. It lasts as long as the link
// to the plugin, unless a call is cancelled. A call that finds it busy makes an
// RPC of its own.
type lane struct {
	offered bool

	// Whoever holds busy owns the rest.
	busy   sync.Mutex
	stream pb.Transport_RequestsClient
	cancel context.CancelFunc
}

func (l *lane) request(ctx context.Context, client pb.TransportClient, call *pb.Call) (reply *pb.Reply, err error) {
	if !l.offered || ctx.Err() != nil || !l.busy.TryLock() {
		return client.Request(ctx, call)
	}
	defer l.busy.Unlock()

	var streamCtx context.Context
	if l.stream == nil {
		streamCtx, l.cancel = context.WithCancel(context.Background())
	}
	stop := context.AfterFunc(ctx, l.cancel)
	if l.stream == nil {
		l.stream, err = client.Requests(streamCtx)
	}
	if err == nil {
		_ = l.stream.Send(call) // Recv reports whatever makes this fail.
		reply, err = l.stream.Recv()
	}
	if cancelled := !stop(); cancelled || err != nil {
		l.cancel()
		l.stream = nil
	}
	return reply, err
}
