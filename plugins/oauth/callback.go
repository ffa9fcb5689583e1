package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

const (
	firstPort = 53700
	lastPort  = 53709
	// pageTimeout bounds the wait for a browser to take the last page.
	pageTimeout = time.Second
)

// A callback waits on loopback for the provider's answer to one login.
type callback struct {
	uri, path string
	server    *http.Server
	// state belongs to the request whose answer is awaited. It is nil once that has come.
	state   atomic.Pointer[string]
	answers chan url.Values
	// visitor is the browser that brought the last answer, until it is given a page.
	visitor atomic.Pointer[visitor]
}

type visitor struct {
	page  chan http.Handler
	shown chan struct{}
}

// listen binds the port. anyPort says that the redirect URI is yet to be
// registered, so that a port outside the usual ten will do.
func listen(o *options, anyPort bool) (*callback, error) {
	listener, err := bind(o, anyPort)
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	uri := url.URL{Scheme: "http", Host: net.JoinHostPort(o.CallbackHost, port), Path: o.CallbackPath}
	cb := &callback{uri: uri.String(), path: uri.Path, answers: make(chan url.Values, 1)}
	cb.server = &http.Server{Handler: cb, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = cb.server.Serve(listener) }() // It ends when finish closes it.
	return cb, nil
}

func bind(o *options, anyPort bool) (listener net.Listener, err error) {
	host := strings.Replace(o.CallbackHost, "localhost", "127.0.0.1", 1)
	on := func(port int) (net.Listener, error) {
		return net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	}
	if o.CallbackPort != nil {
		listener, err = on(*o.CallbackPort)
	} else {
		for port := firstPort; port <= lastPort && listener == nil; port++ {
			listener, err = on(port)
		}
		if err != nil && anyPort {
			listener, err = on(0)
		}
	}
	if err != nil {
		return nil, &sdk.Error{
			Kind:    sdk.Unavailable,
			Message: fmt.Sprintf("no callback port is free: %v", err),
			Hint:    advise("End the login or program that holds it. To use another", "callbackPort=N"),
		}
	}
	return listener, nil
}

// newState begins a request, and returns the state that its answer must have.
func (cb *callback) newState() string {
	state := rand.Text() + rand.Text()
	cb.state.Store(&state)
	return state
}

// claim reports whether a query is the first answer to this request, and to no other.
func (cb *callback) claim(query url.Values) bool {
	state := cb.state.Load()
	ours := state != nil && subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(*state)) == 1
	isAnswer := query.Get("code") != "" || query.Has("error")
	return ours && isAnswer && cb.state.CompareAndSwap(state, nil)
}

func (cb *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch {
	case r.Method != http.MethodGet || r.URL.Path != cb.path:
		page{http.StatusNotFound, "Not found", "There is nothing at this address."}.ServeHTTP(w, r)
		return
	case !cb.claim(query):
		page{http.StatusBadRequest, "Not this login", "This is not the answer that prime is waiting for. Use the link in your terminal."}.ServeHTTP(w, r)
		return
	}
	v := &visitor{make(chan http.Handler, 1), make(chan struct{})}
	defer close(v.shown)
	cb.visitor.Store(v)
	cb.answers <- query
	select {
	case page := <-v.page:
		page.ServeHTTP(w, r)
	case <-r.Context().Done():
		cb.visitor.CompareAndSwap(v, nil)
	}
}

// wait returns the first answer to arrive, by the browser or by paste.
func (cb *callback) wait(ctx context.Context, user sdk.Prompter) (url.Values, error) {
	if user, ok := user.(sdk.PastePrompter); ok {
		err := user.AskPaste("Waiting for the browser. If it is on another machine, paste the address it ends up at.")
		if err != nil {
			return nil, err
		}
	}
	for {
		select {
		case answer := <-cb.answers:
			return answer, nil
		case line := <-user.Pasted():
			line = strings.Trim(line, " \t\r\n\"'<>")
			if line == "" {
				continue
			}
			if answer := pastedQuery(line); cb.claim(answer) {
				return answer, nil
			}
			if err := user.Notify("That is not the answer to this login. Paste the whole address that starts with " + cb.uri); err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// pastedQuery reads a redirect URL, or just its query.
func pastedQuery(line string) url.Values {
	line, _, _ = strings.Cut(line, "#")
	if _, query, found := strings.Cut(line, "?"); found {
		line = query
	}
	values, _ := url.ParseQuery(line) // A pair that cannot be read is left out.
	return values
}

// show gives a page to the browser that waits for one, and reports whether one did.
func (cb *callback) show(page http.Handler) bool {
	v := cb.visitor.Swap(nil)
	if v == nil {
		return false
	}
	v.page <- page
	select {
	case <-v.shown:
	case <-time.After(pageTimeout):
	}
	return true
}

// redirect sends a waiting browser on to address, and reports whether there was one.
func (cb *callback) redirect(address string) bool {
	return cb.show(http.RedirectHandler(address, http.StatusSeeOther))
}

// finish tells a waiting browser how the login ended, and frees the port.
func (cb *callback) finish(succeeded bool) {
	if succeeded {
		cb.show(page{http.StatusOK, "Signed in", "You can close this tab and return to your terminal."})
	} else {
		cb.show(page{http.StatusBadRequest, "Not signed in", "Your terminal has the reason."})
	}
	cb.server.Close()
}

// A page is fixed text: nothing from the request or the provider is in it.
type page struct {
	status      int
	title, text string
}

func (p page) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	body := `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">` +
		`<meta name="color-scheme" content="light dark"><title>` + p.title + ` · prime</title>` +
		`<body style="font:1rem/1.5 system-ui;max-width:30rem;margin:20vh auto;padding:0 1rem"><h1>` + p.title + `</h1><p>` + p.text + `</p></html>`
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	w.WriteHeader(p.status)
	_, _ = io.WriteString(w, body)
	http.NewResponseController(w).Flush()
}
