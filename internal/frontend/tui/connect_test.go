package tui_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// connectBirch goes from the empty search to a connected card.
func connectBirch(t *testing.T, term *terminal) {
	t.Helper()
	term.press("timber", enter).see("Connect Birch?").press(enter)
	approve(t, term.address())
	term.see("✓ Birch is connected, with 2 tools.")
}

func TestFromSearchThroughLoginToDisconnect(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{})
	opened := w.WriteFile("opened", "")
	w.Env["BROWSER"] = w.WriteFile("browser", "#!/bin/sh\necho \"$1\" > "+opened+"\n")
	check(t, os.Chmod(w.Env["BROWSER"], 0o700))
	term := open(t, w, "mcp")

	term.press("timber").see("▌ Birch", "Look up timber orders.", "enter connect")
	term.press(enter).see("Connect Birch?", provider.Endpoint)
	if sent := provider.Requests(""); len(sent) > 0 {
		t.Fatalf("%s was requested before the user agreed", sent[0].Path)
	}

	address := term.press(enter).address()
	primetest.Eventually(t, "the browser to get the address shown", func() bool { return w.ReadFile(opened) == address+"\n" })
	approve(t, address)
	term.see("✓ Birch is connected, with 2 tools.", "● Connected", "▌ 2 tools", "enter disconnect")
	wantState(t, w, "birch", "connected")

	// One Enter too many loses nothing.
	term.press(enter).see("Disconnect Birch?", "[ Cancel ]").press(enter).see("● Connected")
	wantState(t, w, "birch", "connected")

	term.press(enter, "y").see("✓ Disconnected Birch.", "enter connect")
	if strings.Contains(w.ReadFile(filepath.Join(w.AgentDir, "auth.json")), testidp.SecretPrefix) {
		t.Error("the login is still stored")
	}
	term.press(esc).see("esc quit").press("\x1b").Wait().OK()
	if strings.Contains(term.output(), testidp.SecretPrefix) {
		t.Error("a credential reached the terminal")
	}
}

func TestALongAddressIsWholeAndARedirectCanBePasted(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{Metadata: func(p *testidp.Provider, doc testidp.Document) {
		doc["authorization_endpoint"] = p.URL + testidp.AuthorizePath + "?tenant=" + strings.Repeat("long-name.", 35)
	}})
	term := open(t, w, "plugins")
	address := term.press("timber", enter).see("Connect Birch?").press(enter).address()
	if len(address) < 600 {
		t.Fatalf("only %d characters show: %s", len(address), address)
	}
	term.press(ctrlY)
	primetest.Eventually(t, "the same address to be sent to the clipboard", func() bool {
		return strings.Contains(term.output(), "]52;c;"+base64.StdEncoding.EncodeToString([]byte(address))+"\a")
	})

	term.press("nonsense", enter).see("That is not the answer to this login.")
	if term.address() != address {
		t.Error("the message has displaced the address")
	}
	elsewhere := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := elsewhere.Get(address)
	check(t, err)
	response.Body.Close()
	term.press(paste(response.Header.Get("Location")+"\n"), enter).see("✓ Birch is connected")
	if n := len(provider.Requests(testidp.TokenPath)); n != 1 {
		t.Errorf("the code was redeemed %d times", n)
	}
}

func TestEscCancelsALogin(t *testing.T) {
	w := newWorld(t)
	offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	term.press("timber", enter).see("Connect Birch?").press(enter).address()
	term.press(esc).see("Cancelled.", "enter connect")
	primetest.Eventually(t, "the auth plugin to end", func() bool { return len(w.Processes()) == 1 })
	wantState(t, w, "birch", "not_connected")
	connectBirch(t, term.press(esc))
}

func TestEscDuringTheCheckKeepsTheLogin(t *testing.T) {
	w := newWorld(t)
	offerScripted(t, w, testserver.Script{Ignore: []string{"tools/list"}}, testidp.Config{})
	term := open(t, w, "mcp")
	approve(t, term.press("timber", enter).see("Connect Birch?").press(enter).address())
	term.see("✓ Signed in").press(esc).see("The new login is saved.", "○ Verifying", "enter check now")
	wantState(t, w, "birch", "pending")
}

func TestARefusedLoginSaysWhyAndCanBeTriedAgain(t *testing.T) {
	w := newWorld(t)
	offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	address, err := url.Parse(term.press("timber", enter).see("Connect Birch?").press(enter).address())
	check(t, err)
	term.press("error=access_denied&iss=http://", address.Host, "&state=", address.Query().Get("state"), enter)
	term.see("access_denied", "[ Try again ]").press(enter)
	approve(t, term.address())
	term.see("✓ Birch is connected")
}

func TestReconnect(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	connectBirch(t, term)

	// Another process finds that the login is gone, and the screen follows.
	provider.Revoke()
	w.Run("mcp", "tools", "birch").WantExit(4)
	term.see("! Reconnect", "The server refused its credentials.", "enter reconnect").press(enter).see(provider.Endpoint, "[ Connect ]").press(enter)
	approve(t, term.address())
	term.see("● Connected")
}

func TestASecondAccount(t *testing.T) {
	w := newWorld(t)
	offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	connectBirch(t, term)

	term.press(tab).choose("Add account").see("Add an account to Birch?").press(enter)
	approve(t, term.address())
	term.see("Birch (birch-2) is connected", "▌ 2 tools · 2 accounts", "enter accounts")

	term.press(enter).choose("birch-2").choose("Disconnect").see("Disconnect Birch (birch-2)?").press("y")
	term.see("✓ Disconnected Birch (birch-2).", "enter disconnect")
	wantState(t, w, "birch", "connected")
	w.Run("mcp", "get", "birch-2").WantExit(3)
}

func TestAServiceWithNoSignInConnectsByVerifying(t *testing.T) {
	w := newWorld(t)
	offer(t, w, primetest.Fields{"id": "birch", "label": "Birch", "transport": binding("streamable-http", primetest.Fields{"url": w.HTTP(twoTools).URL})})
	term := open(t, w, "mcp")
	term.press("birch", enter).see("It needs no sign-in.").press(enter).see("✓ Birch is connected, with 2 tools.")
	term.press(enter, "y").see("✓ Disconnected Birch.", "enter connect")
}

func TestASilentServerDoesNotFreezeTheScreen(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("mute", testserver.Script{Ignore: []string{"initialize"}})
	term := open(t, w, "mcp")
	term.see("○ Verifying").press(enter).see("Connecting and listing its tools")
	server.Await("initialize", 1)
	term.press(esc, "jira").see("Atlassian")

	term.press(esc, enter)
	server.Await("initialize", 2)
	term.press(ctrlC).Wait().WantExit(130)
	w.WantNoProcesses()
}
