// Package testidp is an OAuth provider for tests, and an MCP server that it
// protects. Left alone it is strict: it checks PKCE, redirect URIs, resource
// and client authentication exactly, and revokes a grant whose refresh token
// is used twice. [Config] and [Provider.Intercept] give it the habits of real
// providers. Its authorization endpoint approves at once, so any HTTP client
// that follows redirects can play the browser.
package testidp

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
)

// SecretPrefix begins every token, code and client secret that is issued.
const SecretPrefix = "planted-"

// Paths, on the provider's origin and then on the server's.
const (
	MetadataPath  = "/.well-known/oauth-authorization-server"
	RegisterPath  = "/register"
	AuthorizePath = "/authorize"
	TokenPath     = "/token"
	RevokePath    = "/revoke"
	DevicePath    = "/device"
	// ApprovePath approves every device login that waits.
	ApprovePath = "/approve"

	ResourceMetadataPath = "/.well-known/oauth-protected-resource"
	MCPPath              = "/mcp"
)

// A Document is a JSON object that is about to be sent.
type Document = map[string]any

// Config bends a provider. The zero value follows the specification.
type Config struct {
	// SameOrigin puts the provider on the MCP server's origin.
	SameOrigin bool
	// IssuerPath is the path of the issuer's URL.
	IssuerPath string
	// MetadataAt and ResourceMetadataAt move the two documents.
	MetadataAt, ResourceMetadataAt string
	// Clients are registered from the start, by id.
	Clients map[string]Client
	// AnyResource turns off the check of the resource parameter.
	AnyResource bool
	// DPoP makes the server take only tokens that are bound to a key.
	DPoP bool

	// Keycloak gives the provider some of that server's habits.
	Keycloak Keycloak
	// UnencodedBasic reads Basic authentication without undoing its form encoding.
	UnencodedBasic bool

	// These edit what is about to be sent. An emptied document is a 404.
	Metadata, ResourceMetadata  func(p *Provider, doc Document)
	Registration, Token, Device func(reply Document)
	Answer                      func(query url.Values)

	// Challenge replaces the parameters of a 401's Bearer challenge.
	Challenge string
	// Anonymous reports whether a JSON-RPC method needs no token.
	Anonymous func(method string) bool
	// ToolScopes is the scope that each tool needs, if any.
	ToolScopes map[string]string
}

// A Client is an application that the provider knows.
type Client struct {
	Secret string
	// PublicKey verifies its assertions, if Method is private_key_jwt.
	PublicKey any
	// Method is the one token_endpoint_auth_method that it may use.
	Method string
	// RedirectURIs are compared exactly. Nil allows any.
	RedirectURIs []string
}

// A Request is one that the provider or the server received.
type Request struct {
	Path   string
	Header http.Header
	// Form holds the query and any form in the body.
	Form url.Values
	Body []byte
}

// An Interceptor stands before one path. It may answer, call next, or both.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// A Provider is an authorization server and the MCP server that trusts it.
type Provider struct {
	// URL is the provider's origin, and ServerURL the MCP server's.
	URL, ServerURL string
	// Endpoint is the MCP server's URL.
	Endpoint string

	config Config

	mu           sync.Mutex
	requests     []Request
	interceptors map[string]Interceptor
	clients      map[string]Client
	codes        map[string]url.Values // each with its authorization request
	access       map[string]*grant
	refresh      map[string]*grant
	devices      map[string]*deviceLogin
	proofs       map[string]bool // the ids of the DPoP proofs that have been used

	providerNonce, serverNonce string
}

// Start serves a provider, and mcp behind it, until the test ends.
func Start(t testing.TB, mcp http.Handler, config Config) *Provider {
	p := &Provider{
		config: config, interceptors: map[string]Interceptor{}, clients: map[string]Client{},
		codes: map[string]url.Values{}, access: map[string]*grant{}, refresh: map[string]*grant{},
		devices: map[string]*deviceLogin{}, proofs: map[string]bool{},
	}
	p.mu.Lock() // No request is served until the URLs are known.
	defer p.mu.Unlock()
	for id, client := range config.Clients {
		p.clients[id] = client
	}
	server := http.NewServeMux()
	server.Handle(MCPPath, p.protect(mcp))
	server.Handle(p.resourceMetadataPath(), serveDocument(p.resourceMetadata))
	p.ServerURL = p.serve(t, server)
	p.Endpoint = p.ServerURL + MCPPath

	provider := server
	p.URL = p.ServerURL
	if !config.SameOrigin {
		provider = http.NewServeMux()
		p.URL = p.serve(t, provider)
	}
	provider.Handle(cmp.Or(config.MetadataAt, MetadataPath+config.IssuerPath), serveDocument(p.metadata))
	provider.HandleFunc("POST "+RegisterPath, p.register)
	provider.HandleFunc("GET "+AuthorizePath, p.authorize)
	provider.HandleFunc("POST "+TokenPath, p.token)
	provider.HandleFunc("POST "+RevokePath, p.revoke)
	provider.HandleFunc("POST "+DevicePath, p.deviceAuthorization)
	provider.HandleFunc("GET "+ApprovePath, p.approveDevices)
	return p
}

func (p *Provider) serve(t testing.TB, mux http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		_ = r.ParseForm() // A bad form is an empty one, which every endpoint refuses.
		r.Body = io.NopCloser(bytes.NewReader(body))

		p.mu.Lock()
		p.requests = append(p.requests, Request{r.URL.Path, r.Header.Clone(), r.Form, body})
		intercept := p.interceptors[r.URL.Path]
		p.mu.Unlock()
		if intercept == nil {
			mux.ServeHTTP(w, r)
		} else {
			intercept(w, r, mux)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Move makes the MCP server, and a provider on its origin, go by another
// origin, as behind a gateway. Call it before the first request.
func (p *Provider) Move(origin string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ServerURL, p.Endpoint = origin, origin+MCPPath
	if p.config.SameOrigin {
		p.URL = origin
	}
}

// MoveProvider is [Provider.Move] for a provider on an origin of its own.
func (p *Provider) MoveProvider(origin string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.URL = origin
}

// Intercept puts f before path, on either origin. Nil takes it away.
func (p *Provider) Intercept(path string, f Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interceptors[path] = f
}

// Reply is an interceptor that always gives the same answer.
func Reply(status int, body string) Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Requests returns those received at path, or all of them if path is empty.
func (p *Provider) Requests(path string) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return path != "" && r.Path != path })
}

// Refreshes counts the attempts to redeem a refresh token.
func (p *Provider) Refreshes() int {
	return len(slices.DeleteFunc(p.Requests(TokenPath), func(r Request) bool { return r.Form.Get("grant_type") != "refresh_token" }))
}

// ExpireAccess ends every access token.
func (p *Provider) ExpireAccess() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.access)
}

// Revoke ends every grant.
func (p *Provider) Revoke() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.access)
	clear(p.refresh)
}

// ForgetClients drops every registration.
func (p *Provider) ForgetClients() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.clients)
}

// Issue makes a grant as if another program had logged in as clientID.
func (p *Provider) Issue(clientID string) (access, refresh string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.issue(&grant{client: clientID})
}

func newSecret(kind string) string { return SecretPrefix + kind + "-" + rand.Text() }

func serveDocument(build func() Document) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if doc := build(); len(doc) > 0 {
			writeJSON(w, http.StatusOK, doc)
		} else {
			http.NotFound(w, r)
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, doc Document) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(doc) // The client may have gone.
}
