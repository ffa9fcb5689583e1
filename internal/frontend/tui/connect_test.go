package tui_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// connectBirch goes from the empty search to a connected card.
func connectBirch(t *testing.T, term terminal) {
	t.Helper()
	term.Press("timber", enter).See("Connect Birch?").Press(enter)
	approve(t, term.address())
	term.See("✓ Birch is connected, with 2 tools.")
}

func TestFromSearchThroughLoginToDisconnect(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{})
	opened := w.WriteFile("opened", "")
	w.Env["BROWSER"] = w.WriteScript("browser", `echo "$1" > `+opened)
	term := open(t, w, "mcp")

	term.Press("timber").See("▌ Birch", "Look up timber orders.", "enter connect")
	term.Press(enter).See("Connect Birch?", provider.Endpoint)
	if sent := provider.Requests(""); len(sent) > 0 {
		t.Fatalf("%s was requested before the user agreed", sent[0].Path)
	}

	address := term.Press(enter).address()
	primetest.Eventually(t, "the browser to get the address shown", func() bool { return w.ReadFile(opened) == address+"\n" })
	approve(t, address)
	term.See("✓ Birch is connected, with 2 tools.", "● Connected", "▌ Birch  2 tools", "enter disconnect")
	w.WantStatus("birch", "connected")

	// One Enter too many loses nothing.
	term.Press(enter).See("Disconnect Birch?", "[ Cancel ]").Press(enter).See("● Connected")
	w.WantStatus("birch", "connected")

	term.Press(enter, "y").See("✓ Disconnected Birch.", "enter connect")
	if strings.Contains(w.ReadFile(filepath.Join(w.AgentDir, "auth.json")), testidp.SecretPrefix) {
		t.Error("the login is still stored")
	}
	term.Press(esc).See("esc quit").Press("\x1b").Wait().OK()
	if strings.Contains(term.Raw(), testidp.SecretPrefix) {
		t.Error("a credential reached the terminal")
	}
}

func TestALongAddressIsWholeAndARedirectCanBePasted(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{Metadata: func(p *testidp.Provider, doc testidp.Document) {
		doc["authorization_endpoint"] = p.URL + testidp.AuthorizePath + "?tenant=" + strings.Repeat("long-name.", 35)
	}})
	term := open(t, w, "plugins")
	address := term.Press("timber", enter).See("Connect Birch?").Press(enter).address()
	if len(address) < 600 {
		t.Fatalf("only %d characters show: %s", len(address), address)
	}
	term.Press(primetest.CtrlY)
	primetest.Eventually(t, "the same address to be sent to the clipboard", func() bool {
		return strings.Contains(term.Raw(), "]52;c;"+base64.StdEncoding.EncodeToString([]byte(address))+"\a")
	})

	term.Press("nonsense", enter).See("That is not the answer to this login.")
	if term.address() != address {
		t.Error("the message has displaced the address")
	}
	elsewhere := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := elsewhere.Get(address)
	primetest.Check(t, err)
	response.Body.Close()
	term.Press(primetest.Paste(response.Header.Get("Location")+"\n"), enter).See("✓ Birch is connected")
	if n := len(provider.Requests(testidp.TokenPath)); n != 1 {
		t.Errorf("the code was redeemed %d times", n)
	}
}

func TestEscCancelsALogin(t *testing.T) {
	w := newWorld(t)
	offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	term.Press("timber", enter).See("Connect Birch?").Press(enter).address()
	term.Press(esc).See("Cancelled.", "enter connect")
	primetest.Eventually(t, "the auth plugin to end", func() bool { return len(w.Processes()) == 1 })
	w.WantStatus("birch", "not_connected")
	connectBirch(t, term.Press(esc))
}

func TestEscDuringTheCheckKeepsTheLogin(t *testing.T) {
	w := newWorld(t)
	offerScripted(t, w, testserver.Script{Ignore: []string{"tools/list"}}, testidp.Config{})
	term := open(t, w, "mcp")
	approve(t, term.Press("timber", enter).See("Connect Birch?").Press(enter).address())
	term.See("✓ Signed in").Press(esc).See("The new login is saved.", "○ Verifying", "enter check now")
	w.WantStatus("birch", "pending")
}

func TestARefusedLoginSaysWhyAndCanBeTriedAgain(t *testing.T) {
	w := newWorld(t)
	offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	address, err := url.Parse(term.Press("timber", enter).See("Connect Birch?").Press(enter).address())
	primetest.Check(t, err)
	term.Press("error=access_denied&iss=http://", address.Host, "&state=", address.Query().Get("state"), enter)
	term.See("access_denied", "[ Try again ]").Press(enter)
	approve(t, term.address())
	term.See("✓ Birch is connected")
}

func TestReconnect(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	connectBirch(t, term)

	// Another process finds that the login is gone, and the screen follows.
	provider.Revoke()
	w.MCP("tools", "birch").WantExit(4)
	term.See("! Reconnect", "The server refused its credentials.", "enter reconnect").Press(enter).See(provider.Endpoint, "[ Connect ]").Press(enter)
	approve(t, term.address())
	term.See("● Connected")
}

func TestASecondAccount(t *testing.T) {
	w := newWorld(t)
	offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	connectBirch(t, term)

	term.Press(tab).choose("Add account").See("Add an account to Birch?").Press(enter)
	approve(t, term.address())
	term.See("Birch (birch-2) is connected", "▌ Birch  2 accounts", "enter accounts")

	term.Press(enter).choose("birch-2").choose("Disconnect").See("Disconnect Birch (birch-2)?").Press("y")
	term.See("✓ Disconnected Birch (birch-2).", "enter disconnect")
	w.WantStatus("birch", "connected")
	w.MCP("get", "birch-2").WantExit(3)
}

func TestAServiceWithNoSignInConnectsByVerifying(t *testing.T) {
	w := newWorld(t)
	offer(t, w, primetest.Fields{"id": "birch", "label": "Birch", "transport": binding("streamable-http", primetest.Fields{"url": w.HTTP(twoTools).URL})})
	term := open(t, w, "mcp")
	term.Press("birch", enter).See("It needs no sign-in.").Press(enter).See("✓ Birch is connected, with 2 tools.")
	term.Press(enter, "y").See("✓ Disconnected Birch.", "enter connect")
}

func TestASilentServerDoesNotFreezeTheScreen(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("mute", testserver.Script{Ignore: []string{"initialize"}})
	term := open(t, w, "mcp")
	term.See("○ Verifying").Press(enter).See("Connecting and listing its tools")
	server.Await("initialize", 1)
	term.Press(esc, "jira").See("Atlassian")

	term.Press(esc, enter)
	server.Await("initialize", 2)
	term.Press(primetest.CtrlC).Wait().WantExit(130)
	w.WantNoProcesses()
}
