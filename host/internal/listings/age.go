package listings

import (
	"os"
	"time"

	"github.com/prime-mcp/prime/host/internal/resolve"
)

const (
	lifetime = 24 * time.Hour
	// A server that lists no tools is often waiting for something, such as its IDE.
	// So each process asks it again, and a long-lived one does so this often.
	emptyLifetime = time.Minute
	// renewalInterval spares the file, and whoever watches it, a change on each listing.
	renewalInterval = time.Hour
)

var processBegan = time.Now()

// IsStale reports whether l, which is t's stored listing, should be fetched again.
func IsStale(t *resolve.Target, l *Listing) bool {
	info, err := os.Stat(path(t))
	if err != nil {
		return true
	}
	age := time.Since(info.ModTime())
	if len(l.Tools) == 0 {
		return age > emptyLifetime || info.ModTime().Before(processBegan)
	}
	return age > lifetime
}

// renew notes, in the time of its file, that the server has just listed l.
func renew(file string, l *Listing) error {
	info, err := os.Stat(file)
	if err != nil || (len(l.Tools) > 0 && time.Since(info.ModTime()) < renewalInterval) {
		return nil
	}
	return os.Chtimes(file, time.Time{}, time.Now())
}
