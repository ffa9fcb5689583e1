package launch

import (
	"context"
	"sync/atomic"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// lanes are streams that each carry call after call. A call takes the idle one, or
// else opens another. A stream lasts as long as the link to the plugin, unless its
// call is cancelled or there is an idle one already.
type lanes struct {
	offered bool
	idle    atomic.Pointer[lane]
}

type lane struct {
	stream pb.Transport_RequestsClient
	ctx    context.Context
	cancel context.CancelFunc
}

func (all *lanes) request(ctx context.Context, client pb.TransportClient, call *pb.Call) (reply *pb.Reply, err error) {
	if !all.offered || ctx.Err() != nil {
		return client.Request(ctx, call)
	}
	l := all.idle.Swap(nil)
	if l == nil {
		l = new(lane)
		l.ctx, l.cancel = context.WithCancel(context.Background())
	}
	stop := context.AfterFunc(ctx, l.cancel)
	if l.stream == nil {
		l.stream, err = client.Requests(l.ctx)
	}
	if err == nil {
		_ = l.stream.Send(call) // Recv reports whatever makes this fail.
		reply, err = l.stream.Recv()
	}
	reusable := stop() && err == nil
	if !reusable || !all.idle.CompareAndSwap(nil, l) {
		l.cancel()
	}
	return reply, err
}
