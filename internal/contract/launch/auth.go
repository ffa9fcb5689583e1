package launch

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk"
)

// Resolve calls an auth plugin's Resolve.
func (p *Process) Resolve(ctx context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	reply, err := pb.NewAuthClient(p.conn).Resolve(ctx, authRequest(req))
	if err != nil {
		return nil, p.broke(ctx, err)
	}
	return p.credential(reply)
}

// Revoke calls the Revoke of an auth plugin that has [sdk.FeatureRevoke].
func (p *Process) Revoke(ctx context.Context, req *sdk.AuthRequest) error {
	reply, err := pb.NewAuthClient(p.conn).Revoke(ctx, authRequest(req))
	if err != nil {
		return p.broke(ctx, err)
	}
	if reply.Error != nil {
		return fault.FromWire(reply.Error)
	}
	return nil
}

// Login calls an auth plugin's Login. An error from user ends it.
func (p *Process) Login(ctx context.Context, req *sdk.AuthRequest, user sdk.Prompter) (*sdk.Credential, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewAuthClient(p.conn).Login(ctx)
	if err != nil {
		return nil, p.broke(ctx, err)
	}
	go func() {
		// Recv reports whatever makes a Send fail.
		_ = stream.Send(&pb.LoginInput{Message: &pb.LoginInput_Start{Start: authRequest(req)}})
		for {
			select {
			case line, open := <-user.Pasted():
				if !open {
					return
				}
				_ = stream.Send(&pb.LoginInput{Message: &pb.LoginInput_Pasted{Pasted: pb.ValidText(line)}})
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		out, err := stream.Recv()
		if err != nil {
			return nil, p.broke(ctx, err)
		}
		switch message := out.Message.(type) {
		case *pb.LoginOutput_OpenUrl:
			err = user.OpenURL(message.OpenUrl)
		case *pb.LoginOutput_Notice:
			err = user.Notify(message.Notice)
		case *pb.LoginOutput_PastePrompt:
			if user, ok := user.(sdk.PastePrompter); ok {
				err = user.AskPaste(message.PastePrompt)
			}
		case *pb.LoginOutput_Done:
			return p.credential(message.Done)
		}
		if err != nil {
			return nil, err
		}
	}
}

func authRequest(req *sdk.AuthRequest) *pb.AuthRequest {
	out := &pb.AuthRequest{
		Endpoint:    req.Endpoint,
		OptionsJson: req.Options,
		Env:         req.Env,
		StateJson:   req.State,
		NotesJson:   req.Notes,
		ReadOnly:    req.ReadOnly,
		Tls:         tlsToWire(req.TLS),
		Headers:     req.Headers,
		Challenge:   fault.ChallengeToWire(req.Challenge),
		Device:      req.Device,
	}
	if r := req.Request; r != nil {
		out.Request = &pb.HTTPRequest{Method: r.Method, Url: r.URL, BodySha256: r.BodySHA256, DpopNonce: r.DPoPNonce}
	}
	return out
}

func tlsToWire(t sdk.TLS) *pb.TLS {
	return &pb.TLS{ClientCert: t.ClientCert, ClientKey: t.ClientKey, Ca: t.CA, ServerName: t.ServerName}
}

func (p *Process) credential(reply *pb.AuthReply) (*sdk.Credential, error) {
	if reply.Error != nil {
		return nil, fault.FromWire(reply.Error)
	}
	for _, stored := range [][]byte{reply.StateJson, reply.NotesJson} {
		if len(stored) > 0 && !rawjson.IsObject(stored) {
			return nil, p.nonsense("what it asks to store is not a JSON object")
		}
	}
	for name, value := range reply.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, &sdk.Error{
				Kind:    sdk.Invalid,
				Message: fmt.Sprintf("plugin %s gave the header %q a name or value that HTTP does not allow, such as a line break", p.name, name),
			}
		}
	}
	c := &sdk.Credential{
		Headers:    reply.Headers,
		Env:        reply.Env,
		PerRequest: reply.PerRequest,
		State:      reply.StateJson,
		Notes:      reply.NotesJson,
		Secrets:    reply.Secrets,
	}
	if reply.ExpiresUnixMs != 0 {
		c.Expires = time.UnixMilli(reply.ExpiresUnixMs)
	}
	return c, nil
}
