package mcpclient

import (
	"net/http"
	"slices"
)

// Target mirrors sdk.Target, which this package cannot import.
type Target struct {
	Options    []byte
	Env        map[string]string
	ChildEnv   []string
	HTTPClient *http.Client
}

func (s *session) newTarget() Target {
	target := Target{
		Options:    s.config.OptionsJson,
		Env:        s.config.Env,
		ChildEnv:   slices.Clone(s.server.Ambient),
		HTTPClient: s.authorizedClient(),
	}
	for name, value := range s.config.ChildEnv {
		target.ChildEnv = append(target.ChildEnv, name+"="+value)
	}
	return target
}
