package sdk

import (
	"context"
	"errors"
	"sync"

	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

// authServer puts an Auth on the wire.
type authServer struct {
	pb.UnimplementedAuthServer
	auth Auth
}

func (s authServer) Resolve(ctx context.Context, req *pb.AuthRequest) (*pb.AuthReply, error) {
	return authReply(s.auth.Resolve(ctx, authRequest(req))), nil
}

func (s authServer) Login(stream pb.Auth_LoginServer) error {
	auth, ok := s.auth.(LoginAuth)
	if !ok {
		return s.UnimplementedAuthServer.Login(stream)
	}
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.GetStart() == nil {
		return errors.New("a login must begin with start")
	}
	user := &streamPrompter{stream: stream, pasted: make(chan string)}
	go user.receive()
	reply := authReply(auth.Login(stream.Context(), authRequest(first.GetStart()), user))
	return user.send(&pb.LoginOutput{Message: &pb.LoginOutput_Done{Done: reply}})
}

func (s authServer) Revoke(ctx context.Context, req *pb.AuthRequest) (*pb.AuthReply, error) {
	auth, ok := s.auth.(RevokeAuth)
	if !ok {
		return s.UnimplementedAuthServer.Revoke(ctx, req)
	}
	return authReply(nil, auth.Revoke(ctx, authRequest(req))), nil
}

type streamPrompter struct {
	sending sync.Mutex
	stream  pb.Auth_LoginServer
	pasted  chan string
}

func (p *streamPrompter) OpenURL(url string) error {
	return p.send(&pb.LoginOutput{Message: &pb.LoginOutput_OpenUrl{OpenUrl: url}})
}

func (p *streamPrompter) Notify(message string) error {
	return p.send(&pb.LoginOutput{Message: &pb.LoginOutput_Notice{Notice: pb.ValidText(message)}})
}

func (p *streamPrompter) AskPaste(prompt string) error {
	return p.send(&pb.LoginOutput{Message: &pb.LoginOutput_PastePrompt{PastePrompt: pb.ValidText(prompt)}})
}

func (p *streamPrompter) Pasted() <-chan string { return p.pasted }

func (p *streamPrompter) send(out *pb.LoginOutput) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	return p.stream.Send(out)
}

func (p *streamPrompter) receive() {
	for {
		in, err := p.stream.Recv()
		if err != nil {
			return
		}
		select {
		case p.pasted <- in.GetPasted():
		case <-p.stream.Context().Done():
			return
		}
	}
}

func authRequest(in *pb.AuthRequest) *AuthRequest {
	req := &AuthRequest{
		Endpoint:  in.Endpoint,
		Options:   in.OptionsJson,
		Env:       in.Env,
		State:     in.StateJson,
		Notes:     in.NotesJson,
		ReadOnly:  in.ReadOnly,
		TLS:       httpclient.TLSFromWire(in.Tls),
		Headers:   in.Headers,
		Challenge: fault.ChallengeFromWire(in.Challenge),
		Device:    in.Device,
	}
	if r := in.Request; r != nil {
		req.Request = &HTTPRequest{Method: r.Method, URL: r.Url, BodySHA256: r.BodySha256, DPoPNonce: r.DpopNonce}
	}
	return req
}

func authReply(c *Credential, err error) *pb.AuthReply {
	if err != nil {
		return &pb.AuthReply{Error: pb.ErrorFrom(err, pb.Error_UNAVAILABLE)}
	}
	if c == nil {
		return &pb.AuthReply{}
	}
	reply := &pb.AuthReply{
		Headers:    c.Headers,
		Env:        c.Env,
		PerRequest: c.PerRequest,
		StateJson:  c.State,
		NotesJson:  c.Notes,
		Secrets:    c.Secrets,
	}
	if !c.Expires.IsZero() {
		reply.ExpiresUnixMs = c.Expires.UnixMilli()
	}
	return reply
}
