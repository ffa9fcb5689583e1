package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/testidp"
)

const (
	agentName = "prime-agent-stand-in"
	clientID  = "soak"
	grantKey  = "mcp:" + signedIn
)

// A primeAgent locks, edits and refreshes by Prime Agent's rules. It shares no
// code with prime.
type primeAgent struct{ *soak }

type object = map[string]json.RawMessage

// update edits a file under its lock, and reports whether it did. It gives up on
// a lock that stays busy, and takes one over that is older than staleAfter.
func (a *primeAgent) update(path string, staleAfter time.Duration, edit func(object) error) bool {
	const tries, pause = 50, 20 * time.Millisecond
	lock := path + ".lock"
	for try := 0; os.Mkdir(lock, 0o755) != nil; try++ {
		if try == tries {
			return false
		}
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleAfter {
			os.Remove(lock)
		}
		time.Sleep(pause)
	}
	defer os.Remove(lock)
	if err := rewrite(path, edit); err != nil {
		a.broken("the other program could not update %s: %v", path, err)
	}
	return true
}

func rewrite(path string, edit func(object) error) error {
	var content object
	data, err := os.ReadFile(path)
	if err := errors.Join(err, json.Unmarshal(data, &content)); err != nil {
		return err
	}
	if err := edit(content); err != nil {
		return err
	}
	data, err = json.MarshalIndent(content, "", "  ")
	return errors.Join(err, os.WriteFile(path+".tmp", data, 0o600), os.Rename(path+".tmp", path))
}

// countEdit adds one to a number in the settings, which shows an edit that was lost.
func (a *primeAgent) countEdit() {
	edited := a.update(a.world.SettingsPath(), 10*time.Second, func(settings object) error {
		settings["edits"] = fmt.Append(nil, gjson.ParseBytes(settings["edits"]).Int()+1)
		return nil
	})
	if edited {
		a.ledger.add(agentEdits)
	}
}

// updateGrant never takes a lock over. The real one does after 30 s, and if a
// suspended prime has spent the token by then, no protocol saves the login.
func (a *primeAgent) updateGrant(edit func(grant object) error) bool {
	return a.update(a.authPath(), time.Hour, func(auth object) (err error) {
		var grant object
		if err := json.Unmarshal(auth[grantKey], &grant); err != nil {
			return err
		}
		if err := edit(grant); err != nil {
			return err
		}
		auth[grantKey], err = json.Marshal(grant)
		return err
	})
}

// expire does to the stored grant what time would.
func (a *primeAgent) expire() bool {
	return a.updateGrant(func(grant object) error {
		grant["expires"] = []byte("1000")
		return nil
	})
}

// refresh renews the grant if it has still expired once the lock is taken.
func (a *primeAgent) refresh() {
	a.updateGrant(func(grant object) error {
		if gjson.ParseBytes(grant["expires"]).Int() > time.Now().UnixMilli() {
			return nil
		}
		tokens, err := a.redeem(gjson.ParseBytes(grant["refresh"]).Str)
		grant["access"] = []byte(tokens.Get("access_token").Raw)
		grant["refresh"] = []byte(tokens.Get("refresh_token").Raw)
		grant["expires"] = fmt.Append(nil, time.Now().Add(time.Hour).UnixMilli())
		return err
	})
}

func (a *primeAgent) redeem(refreshToken string) (gjson.Result, error) {
	form := url.Values{
		"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}, "client_id": {clientID}, "resource": {a.provider.Endpoint},
	}
	req, err := http.NewRequest(http.MethodPost, a.provider.URL+testidp.TokenPath, strings.NewReader(form.Encode()))
	if err != nil {
		return gjson.Result{}, err
	}
	req.Close = true
	req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "User-Agent": {agentName}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return gjson.Result{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("the provider refused the refresh: %s", body)
	}
	return gjson.ParseBytes(body), err
}
