package handshake

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/go-plugin"
)

// A Line is go-plugin's handshake line: the first that a plugin prints, which
// says where it serves.
type Line struct {
	// CoreVersion is go-plugin's version, and Version is the contract's.
	CoreVersion, Version int
	Network, Address     string
	Protocol             plugin.Protocol
}

func (l Line) String() string {
	return fmt.Sprintf("%d|%d|%s|%s|%s", l.CoreVersion, l.Version, l.Network, l.Address, l.Protocol)
}

// ParseLine reads a handshake line. It ignores the optional fields that may follow.
func ParseLine(text string) (line Line, ok bool) {
	fields := strings.Split(strings.TrimSpace(text), "|")
	if len(fields) < 4 {
		return Line{}, false
	}
	core, coreErr := strconv.Atoi(fields[0])
	version, versionErr := strconv.Atoi(fields[1])
	if coreErr != nil || versionErr != nil {
		return Line{}, false
	}
	line = Line{CoreVersion: core, Version: version, Network: fields[2], Address: fields[3], Protocol: plugin.ProtocolNetRPC}
	if len(fields) > 4 {
		line.Protocol = plugin.Protocol(fields[4])
	}
	return line, true
}
