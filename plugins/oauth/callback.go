package oauth

import (
	"context"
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
	uri, path, state string

	server   *http.Server
	answered atomic.Bool
	answers  chan url.Values
	outcome  chan bool     // whether the login succeeded, for the page to say
	shown    chan struct{} // closed once the page has been sent
}

// listen binds the port. anyPort says that the redirect URI is yet to be
// registered, so that a port outside the usual ten will do.
func listen(o *options, state string, anyPort bool) (*callback, error) {
	listener, err := bind(o, anyPort)
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	uri := url.URL{Scheme: "http", Host: net.JoinHostPort(o.CallbackHost, port), Path: o.CallbackPath}
	cb := &callback{
		uri: uri.String(), path: uri.Path, state: state,
		answers: make(chan url.Values, 1), outcome: make(chan bool, 1), shown: make(chan struct{}),
	}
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

// isAnswer reports whether a query answers this login and no other.
func (cb *callback) isAnswer(query url.Values) bool {
	ours := subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(cb.state)) == 1
	return ours && (query.Get("code") != "" || query.Has("error"))
}

func (cb *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch {
	case r.Method != http.MethodGet || r.URL.Path != cb.path:
		page(w, http.StatusNotFound, "Not found", "There is nothing at this address.")
		return
	case !cb.isAnswer(query) || cb.answered.Swap(true): // Only the first answer counts.
		page(w, http.StatusBadRequest, "Not this login", "This is not the answer that prime is waiting for. Use the link in your terminal.")
		return
	}
	defer close(cb.shown)
	cb.answers <- query
	if <-cb.outcome {
		page(w, http.StatusOK, "Signed in", "You can close this tab and return to your terminal.")
	} else {
		page(w, http.StatusBadRequest, "Not signed in", "Your terminal has the reason.")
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
			if answer := pastedQuery(line); cb.isAnswer(answer) {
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

// finish tells a waiting browser how the login ended, and frees the port.
func (cb *callback) finish(succeeded bool) {
	cb.outcome <- succeeded
	if cb.answered.Swap(true) {
		select {
		case <-cb.shown:
		case <-time.After(pageTimeout):
		}
	}
	cb.server.Close()
}

// page sends fixed text: nothing from the request or the provider is in it.
func page(w http.ResponseWriter, status int, title, text string) {
	body := `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">` +
		`<meta name="color-scheme" content="light dark"><title>` + title + ` · prime</title>` +
		`<body style="font:1rem/1.5 system-ui;max-width:30rem;margin:20vh auto;padding:0 1rem"><h1>` + title + `</h1><p>` + text + `</p></html>`
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
	http.NewResponseController(w).Flush()
}
