package launch

import (
	"context"
	"time"

	"google.golang.org/grpc"
)

// A privateDeadline ends when its context does, but gives gRPC no deadline to
// send. A plugin's copy could pass first, and its reply would read as a failure.
type privateDeadline struct{ context.Context }

func (privateDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

func hideCallDeadline(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, next grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	return next(privateDeadline{ctx}, method, req, reply, conn, opts...)
}

func hideStreamDeadline(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, next grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	return next(privateDeadline{ctx}, desc, conn, method, opts...)
}
