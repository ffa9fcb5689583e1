// Package fingerprint tells whether a set of values has changed, without keeping them.
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// Of returns a digest of parts and of the boundaries between them.
func Of(parts ...string) string {
	buf := make([]byte, 0, 1024)
	for _, part := range parts {
		buf = append(binary.AppendUvarint(buf, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(buf)
	return hex.EncodeToString(sum[:16])
}
