package conn

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/prime-mcp/prime/host/internal/resolve"
)

// While npx installs a package it holds a directory as a lock, and touches that
// every second. If it is killed, the next npx waits a minute for the lock, which
// is all the time that a server has to start. See with-lock.js in npm 11's libnpmexec.
const deadLockAge = 8 * time.Second

// clearDeadNpxLocks removes, if a start drags on, each lock that nobody has touched
// since before it. A script may run npx too, so the command does not matter.
func clearDeadNpxLocks(ctx context.Context, t *resolve.Target, env map[string]string) {
	began := time.Now()
	select {
	case <-time.After(deadLockAge):
	case <-ctx.Done():
		return
	}
	getenv := func(name string) string { return cmp.Or(env[name], t.View.Getenv(name)) }
	caches := []string{
		getenv("npm_config_cache"), getenv("NPM_CONFIG_CACHE"),
		filepath.Join(getenv("HOME"), ".npm"), filepath.Join(getenv("LOCALAPPDATA"), "npm-cache"),
	}
	if t.Grants != nil {
		caches = []string{filepath.Join(t.Grants.Private, "home", ".npm")}
	}
	for _, cache := range caches {
		if !filepath.IsAbs(cache) {
			continue
		}
		packages, _ := os.ReadDir(filepath.Join(cache, "_npx"))
		for _, installed := range packages {
			lock := filepath.Join(cache, "_npx", installed.Name(), "concurrency.lock")
			// npm rounds the time to a whole second.
			if info, err := os.Lstat(lock); err == nil && info.IsDir() && info.ModTime().Before(began.Add(time.Second)) {
				_ = os.Remove(lock) // If this fails, npx waits as it would have.
			}
		}
	}
}
