package oauth

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/sdk"
)

// A rejection is a provider's "no".
type rejection struct {
	code string // OAuth's error code, if there was one
	text string // all that may be shown of it
}

func (f *flow) rejection(code, description string) rejection {
	return rejection{code, f.quote(strings.Trim(code+": "+description, ": "))}
}

// lastRejection reads the latest reply. Only its error fields are ever shown.
func (f *flow) lastRejection() rejection {
	field := func(name string) string { return gjson.GetBytes(f.web.body, name).Str }
	r := f.rejection(field("error"), cmp.Or(field("error_description"), field("message")))
	r.text = strings.TrimSuffix(fmt.Sprintf("HTTP %d, %s", f.web.status, r.text), ", ")
	return r
}

func (r rejection) temporary() bool {
	return r.code == "server_error" || r.code == "temporarily_unavailable" || r.code == "slow_down"
}

// advice names the option that cures the rejection, if it is of a known sort.
func (r rejection) advice() string {
	switch {
	case r.code == "invalid_grant":
		return ""
	// Entra has codes of its own for this: AADSTS901002 and AADSTS9010010.
	case r.code == "invalid_target", strings.Contains(r.text, "AADSTS9010"):
		return advise("To change the resource parameter", "omitResource=true", "resource=URI")
	case r.code == "invalid_scope":
		return advise("To choose the scopes", "scopes=…")
	case strings.Contains(strings.ToLower(r.text), "redirect"):
		return adviseRedirect("To change the redirect URI")
	}
	return ""
}

func adviseRedirect(when string) string {
	return advise(when, "callbackHost=localhost", "callbackPort=N", "callbackPath=/PATH")
}

// asError reports that the provider refused what.
func (r rejection) asError(what string) *sdk.Error {
	err := sdk.Errorf(sdk.AuthRequired, "the provider refused %s (%s)", what, r.text)
	switch advice := r.advice(); {
	case r.temporary():
		err.Kind = sdk.Unavailable
	case advice != "":
		err.Kind, err.Hint = sdk.Invalid, advice
	// These two are as likely to need a login, so the host's hint must stay.
	case r.code == "invalid_client":
		err.Message += "; if the client and its secret are right, try the auth option tokenAuthMethod"
	case r.code == "invalid_request":
		err.Message += "; some providers need the auth option omitResource=true or tokenAuthMethod"
	}
	return err
}

// tokenError sorts a failed token request. Only an answer that is plainly the
// provider's counts against a grant: a firewall's page does not.
func (f *flow) tokenError(tokenURL, what string, r rejection, err error) error {
	if outage := f.web.outage(tokenURL, err); outage != nil {
		return outage
	}
	status := f.web.status
	if r.code != "" || f.web.repliedJSON() && (status == http.StatusBadRequest || status == http.StatusUnauthorized) {
		return r.asError(what)
	}
	return sdk.Errorf(sdk.Unavailable, "%s answered with neither a token nor an OAuth error (%s)", tokenURL, r.text)
}
