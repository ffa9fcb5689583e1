package plugintest

import (
	"context"
	"io"
	"net"
	"sync"
)

// A silentServer takes connections on loopback, and never answers.
type silentServer struct {
	listener net.Listener
	// dialled is closed at the first connection.
	dialled chan struct{}
	close   context.CancelFunc

	mu      sync.Mutex
	hangUps []chan struct{}
}

func newSilentServer() (*silentServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &silentServer{listener: listener, dialled: make(chan struct{})}
	s.close = func() {
		cancel()
		_ = listener.Close()
	}
	go s.serve(ctx)
	return s, nil
}

func (s *silentServer) url(scheme string) string {
	return scheme + "://" + s.listener.Addr().String()
}

func (s *silentServer) serve(ctx context.Context) {
	noteDial := sync.OnceFunc(func() { close(s.dialled) })
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		hangUp := make(chan struct{})
		s.mu.Lock()
		s.hangUps = append(s.hangUps, hangUp)
		s.mu.Unlock()
		noteDial()
		go func() {
			defer close(hangUp)
			_, _ = io.Copy(io.Discard, conn)
		}()
	}
}

// awaitHangUps returns once the other end has closed every connection so far.
func (s *silentServer) awaitHangUps(ctx context.Context) error {
	s.mu.Lock()
	hangUps := s.hangUps
	s.mu.Unlock()
	for _, hangUp := range hangUps {
		select {
		case <-hangUp:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
