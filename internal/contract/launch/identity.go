package launch

import (
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/sdk"
)

const maxNameLength = 64

// ValidName reports whether a plugin may have that name, which is also its file's.
func ValidName(name string) bool {
	return name != "" && len(name) <= maxNameLength && 'a' <= name[0] && name[0] <= 'z' &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// ValidateIdentity checks the name and kind that a plugin claims.
func ValidateIdentity(p sdk.Info) error {
	switch {
	case !ValidName(p.Name):
		return fmt.Errorf("%q cannot name a plugin: use up to %d lower-case letters, digits and hyphens, beginning with a letter", p.Name, maxNameLength)
	case p.Kind != sdk.KindTransport && p.Kind != sdk.KindAuth:
		return fmt.Errorf("plugin %s is of the unknown kind %q: a plugin is for %s or %s", p.Name, p.Kind, sdk.KindAuth, sdk.KindTransport)
	}
	return nil
}
