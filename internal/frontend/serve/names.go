package serve

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	// maxNameLength fits every known client, after the prefix that it adds for "prime".
	maxNameLength = 52
	separator     = "__"

	// A shortened name ends in hashMark and hashLength hex digits.
	hashMark   = "_x"
	hashLength = 8
	// maxPrefixLength is how much of its connection's id a shortened name keeps.
	maxPrefixLength = 16
)

// servedName is what clients call a connection's tool or prompt. It depends on
// nothing else, so it never changes as others come and go.
//
// The name is CONNECTION__NAME if every client accepts that and it can be read in
// only one way. Otherwise it is shortened, and ends in a hash of both parts.
func servedName(connection, name string) string {
	plain := connection + separator + name
	if c, n, ok := splitPlainName(plain); ok && c == connection && n == name {
		return plain
	}
	readable := shortPrefix(connection) + strings.Map(nameRune, name)
	readable = readable[:min(len(readable), maxNameLength-len(hashMark)-hashLength)]
	sum := sha256.Sum256([]byte(connection + "\x00" + name))
	return readable + hashMark + hex.EncodeToString(sum[:hashLength/2])
}

// splitPlainName undoes servedName for a name that was not shortened.
func splitPlainName(served string) (connection, name string, ok bool) {
	if len(served) > maxNameLength || strings.Map(nameRune, served) != served || endsInHash(served) {
		return "", "", false
	}
	return strings.Cut(served, separator)
}

// shortPrefix begins every shortened name of a connection.
func shortPrefix(connection string) string {
	prefix := strings.Map(nameRune, connection)
	return prefix[:min(len(prefix), maxPrefixLength)] + separator
}

func endsInHash(name string) bool {
	start := len(name) - hashLength
	return start > 0 && strings.HasSuffix(name[:start], hashMark) && strings.Trim(name[start:], "0123456789abcdef") == ""
}

// nameRune maps a character that some client refuses in a name to an underscore.
func nameRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
		return r
	}
	return '_'
}
