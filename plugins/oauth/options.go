package oauth

import (
	"net/url"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

const (
	grantClientCredentials = "client_credentials"
	grantJWTBearer         = "jwt_bearer"
)

// options mirrors options.schema.json, which describes each field.
type options struct {
	ClientID                     string
	ClientSecretVariable         string
	PrivateKeyVariable           string
	PrivateKeyID                 string
	ClientMetadataURL            string
	Scopes                       []string
	Issuer                       string
	Grant                        string
	AssertionVariable            string
	ExchangeURL                  string
	ExchangeClientID             string
	ExchangeClientSecretVariable string
	Resource                     string
	OmitResource                 bool
	ExtraParams                  string
	TokenAuthMethod              string
	CallbackHost                 string
	CallbackPort                 *int
	CallbackPath                 string
	AllowPrivateNetwork          bool
	DPoP                         bool
	LoginTimeoutMs               int64
	RequestTimeoutMs             int64

	extra url.Values // ExtraParams, parsed
}

func parseOptions(raw sdk.Options) (*options, error) {
	o := &options{CallbackHost: "127.0.0.1", CallbackPath: "/callback", LoginTimeoutMs: 600_000, RequestTimeoutMs: 15_000}
	if err := raw.Decode(o); err != nil {
		return nil, err
	}
	extra, err := url.ParseQuery(o.ExtraParams)
	if err != nil {
		return nil, sdk.Errorf(sdk.Invalid, "the option extraParams is not a query string: %v", err)
	}
	o.extra = extra
	for name := range extra {
		switch name {
		case "response_type", "grant_type", "client_id", "client_secret", "redirect_uri",
			"state", "code_challenge", "code_challenge_method", "resource":
			return nil, sdk.Errorf(sdk.Invalid, "the option extraParams cannot set %s", name)
		}
	}
	if conflict := o.conflict(); conflict != "" {
		return nil, sdk.Errorf(sdk.Invalid, "bad OAuth options: %s", conflict)
	}
	return o, nil
}

// conflict names a fault that the schema cannot express well.
func (o *options) conflict() string {
	secret, key := o.ClientSecretVariable != "", o.PrivateKeyVariable != ""
	switch {
	case secret && key:
		return "set clientSecretVariable or privateKeyVariable, not both"
	case o.Resource != "" && o.OmitResource:
		return "set resource or omitResource, not both"
	case (secret || key) && o.ClientID == "":
		return "a client secret or private key needs clientId"
	case o.Grant == grantClientCredentials && !secret && !key:
		return "the client_credentials grant needs clientId, and clientSecretVariable or privateKeyVariable"
	case o.Grant == grantJWTBearer && o.AssertionVariable == "":
		return "the jwt_bearer grant needs assertionVariable"
	case o.Grant != grantJWTBearer && (o.AssertionVariable != "" || o.ExchangeURL != ""):
		return "assertionVariable and exchangeUrl need grant=jwt_bearer"
	case o.ExchangeClientSecretVariable != "" && (o.ExchangeURL == "" || o.ExchangeClientID == ""):
		return "exchangeClientSecretVariable needs exchangeUrl and exchangeClientId"
	}
	return ""
}

func (o *options) loginTimeout() time.Duration {
	return time.Duration(o.LoginTimeoutMs) * time.Millisecond
}

// unattended reports whether the grant needs no person.
func (o *options) unattended() bool {
	return o.Grant == grantClientCredentials || o.Grant == grantJWTBearer
}

// resource is the resource parameter to send, given the server's own.
func (o *options) resource(declared string) string {
	if o.OmitResource || o.Resource != "" {
		return o.Resource
	}
	return declared
}
