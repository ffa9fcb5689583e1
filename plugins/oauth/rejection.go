package oauth

import (
	"cmp"
	"fmt"
	"strings"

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

// rejectionIn reads a reply. Only its error fields are ever shown.
func (f *flow) rejectionIn(r *reply) rejection {
	doc := r.doc
	said := f.rejection(
		cmp.Or(doc.text("error"), doc.text("error.code")),
		cmp.Or(doc.text("error_description"), doc.text("error.message"), doc.text("message")))
	said.text = strings.TrimSuffix(fmt.Sprintf("HTTP %d, %s", r.status, said.text), ", ")
	return said
}

func (r rejection) mentions(word string) bool {
	return strings.Contains(strings.ToLower(r.text), word)
}

func (r rejection) blamesClient() bool {
	return r.code == "invalid_client" || r.code == "unauthorized_client"
}

func (r rejection) temporary() bool {
	return r.code == "server_error" || r.code == "temporarily_unavailable" || r.code == "slow_down"
}

// wantsProof reports whether the provider missed a DPoP proof. RFC 9449 has no code for that alone.
func (r rejection) wantsProof() bool {
	return (r.code == errorBadProof && r.mentions("missing")) || (r.mentions("dpop") && r.mentions("required"))
}

// advice names the option that cures the rejection, if it is of a known sort.
func (r rejection) advice() string {
	switch {
	case r.code == "invalid_grant":
		return ""
	// Entra has codes of its own for this: AADSTS901002 and AADSTS9010010.
	case r.code == "invalid_target", r.mentions("aadsts9010"):
		return advise("To change the resource parameter", "omitResource=true", "resource=URI")
	case r.mentions("aadsts90009"):
		return advise("Entra needs the scope to name the app by its GUID. To choose the scopes", "scopes=GUID/.default")
	case r.code == "invalid_scope":
		return advise("To choose the scopes", "scopes=…")
	case r.wantsProof():
		return advise("If the provider wants tokens bound to a key", "dpop=true")
	case r.mentions("redirect"):
		return adviseRedirect("To change the redirect URI")
	}
	return ""
}

func adviseRedirect(when string) string {
	return advise(when, "callbackHost=localhost", "callbackPort=N", "callbackPath=/PATH")
}

// message says that the provider refused what.
func (r rejection) message(what string) string {
	return fmt.Sprintf("the provider refused %s (%s)", what, r.text)
}

// A rejected is an error that came of a rejection.
type rejected struct {
	error
	said rejection
}

func (r rejected) Unwrap() error { return r.error }

func (r rejection) asError(what string) *sdk.Error {
	err := &sdk.Error{Kind: sdk.AuthRequired, Message: r.message(what)}
	advice := r.advice()
	switch {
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

// replyError sorts a reply that lacks what was wanted. Only an answer that is
// plainly the provider's counts against a grant: a firewall's page does not.
func (f *flow) replyError(r *reply, what, wanted string) error {
	if err := r.outage(); err != nil {
		return err
	}
	said := f.rejectionIn(r)
	if r.doc.text("error") != "" || (r.doc.exists() && r.refuses()) {
		return rejected{said.asError(what), said}
	}
	return sdk.Errorf(sdk.Unavailable, "%s answered with neither %s nor an OAuth error (%s)", r.from, wanted, said.text)
}
