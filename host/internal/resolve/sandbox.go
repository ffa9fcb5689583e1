package resolve

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// A Sandbox confines a local server to the system's directories, its own program,
// a private home, and what is granted here.
type Sandbox struct {
	// Read and Write hold absolute paths, or "." for the caller's project or else
	// its directory. Write includes reading.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Network is nil unless it was said. Only false takes the network away.
	Network *bool `json:"network,omitempty"`
}

// HasNetwork reports whether the server may use the network.
func (s *Sandbox) HasNetwork() bool { return s.Network == nil || *s.Network }

// UnmarshalJSON refuses a member that it does not know, which may be a restriction.
func (s *Sandbox) UnmarshalJSON(data []byte) error {
	type fields Sandbox
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if decoder.Decode((*fields)(s)) != nil {
		return errors.New(`sandbox must be a JSON object with nothing but "read" and "write" (arrays of paths) and "network" (true or false)`)
	}
	return nil
}

func (s *Sandbox) clone() *Sandbox {
	if s == nil {
		return nil
	}
	return &Sandbox{slices.Clone(s.Read), slices.Clone(s.Write), clonePointer(s.Network)}
}

func (e *Entry) validateSandbox() error {
	if e.Sandbox == nil {
		return nil
	}
	if !e.IsServer() || e.TransportPlugin() != StdioPlugin {
		return errors.New("sandbox is only for a server with a command, run by the stdio transport")
	}
	for _, path := range slices.Concat(e.Sandbox.Read, e.Sandbox.Write) {
		isWhole := filepath.IsAbs(expandHome(path)) && !strings.ContainsRune(path, 0)
		if !isWhole && path != Here {
			return errors.New(`each path in sandbox must be absolute, begin with ~/, or be "."`)
		}
	}
	return nil
}
