// Command aws-sigv4 is an auth plugin that signs every request with AWS
// Signature Version 4, for servers behind IAM.
//
// Keys come from the usual variables and from nowhere else. For a profile or
// SSO, run: eval "$(aws configure export-credentials --format env)"
package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "required": ["service"],
  "additionalProperties": false,
  "properties": {
    "service": {"type": "string", "minLength": 1, "description": "The signing name, such as execute-api, lambda or bedrock-agentcore"},
    "region": {"type": "string", "minLength": 1, "description": "The region; $AWS_REGION by default"}
  }
}`

type plugin struct{ signer *v4.Signer }

func main() { sdk.Serve(plugin{v4.NewSigner()}) }

func (plugin) Info() sdk.Info {
	return sdk.Info{
		Name:        "aws-sigv4",
		Version:     "1.0.0",
		Description: "Signs requests with AWS Signature Version 4",
		Options:     []byte(schema),
		Variables:   []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION"},
	}
}

func (p plugin) Resolve(ctx context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	var options struct{ Service, Region string }
	if err := req.Options.Decode(&options); err != nil {
		return nil, err
	}
	region := cmp.Or(options.Region, req.Env["AWS_REGION"])
	keys := aws.Credentials{
		AccessKeyID:     req.Env["AWS_ACCESS_KEY_ID"],
		SecretAccessKey: req.Env["AWS_SECRET_ACCESS_KEY"],
		SessionToken:    req.Env["AWS_SESSION_TOKEN"],
	}
	credential := &sdk.Credential{PerRequest: true, Secrets: []string{keys.SecretAccessKey, keys.SessionToken}}
	switch {
	case options.Service == "" || region == "":
		return nil, sdk.Errorf(sdk.Invalid, "signing needs the option service, and the option region or $AWS_REGION")
	case !keys.HasKeys():
		return nil, sdk.Errorf(sdk.AuthRequired, "$AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY are not both set")
	case req.Challenge != nil:
		return nil, sdk.Errorf(sdk.AuthRequired, "the server rejected the AWS signature (HTTP %d)", req.Challenge.Status)
	case req.Request == nil:
		return credential, nil // From now on the host shows us each request.
	}

	// Only what is on this stand-in gets signed: the method, URL and body digest.
	standIn, err := http.NewRequestWithContext(ctx, req.Request.Method, req.Request.URL, nil)
	if err != nil {
		return nil, err
	}
	digest := hex.EncodeToString(req.Request.BodySHA256)
	standIn.Header.Set("X-Amz-Content-Sha256", digest)
	if err := p.signer.SignHTTP(ctx, keys, standIn, digest, options.Service, region, time.Now()); err != nil {
		return nil, err
	}
	credential.Headers = map[string]string{}
	for name := range standIn.Header {
		credential.Headers[name] = standIn.Header.Get(name)
	}
	return credential, nil
}
