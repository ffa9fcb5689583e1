package testidp

import (
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
)

// UserCode is the code of every device login.
const UserCode = "WDJB-MJHT"

const deviceGrant = "urn:ietf:params:oauth:grant-type:device_code"

// A deviceLogin waits for someone to visit [ApprovePath].
type deviceLogin struct {
	asked    url.Values
	approved bool
}

func (l *deviceLogin) verifies(poll url.Values) bool {
	return !l.asked.Has("code_challenge") || l.asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(poll.Get("code_verifier"))
}

func (p *Provider) deviceAuthorization(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.clients[r.Form.Get("client_id")]; !known {
		writeJSON(w, http.StatusUnauthorized, Document{"error": "invalid_client"})
		return
	}
	if !p.resourceMatches(r.Form) {
		refuse(w, "invalid_target")
		return
	}
	if refusal := p.config.Keycloak.refusesRequest(r.Form); refusal != nil {
		writeJSON(w, http.StatusBadRequest, refusal)
		return
	}
	code := newSecret("device")
	p.devices[code] = &deviceLogin{asked: r.Form}
	reply := Document{"device_code": code, "user_code": UserCode, "verification_uri": p.URL + ApprovePath, "expires_in": 600, "interval": 0.05}
	if edit := p.config.Device; edit != nil {
		edit(reply)
	}
	writeJSON(w, http.StatusOK, reply)
}

func (p *Provider) approveDevices(http.ResponseWriter, *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, login := range p.devices {
		login.approved = true
	}
}
