package conn

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/pool"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A session holds a locked file, a mark, for each copy that has had a call. So a
// mark that nobody holds stands for state that was lost, even to SIGKILL.
const (
	keptMark, plainMark = ".kept", ".plain"
	markLifetime        = 30 * 24 * time.Hour

	sessionEnded pool.Reason = "the session that ran it ended"
)

// notifyOfCopy tells whoever makes a tool call if the copy is not what they would expect.
func (op *Operation) notifyOfCopy(opts CallOptions) {
	t := op.Target
	// Most remote servers keep nothing for a connection.
	stateful := t.IsLocal() || t.Entry.KeepAlive
	lost := op.lease.Use(opts.LastCall, func() pool.Reason {
		if stateful && op.conn.client.takeMark(t, op.conn.traits) {
			return sessionEnded
		}
		return ""
	})
	if lost == pool.Forgot || (lost != "" && stateful) {
		op.notify(opts, fmt.Sprintf("the server was restarted and has lost its state, because %s", lost))
	}
	if dir := op.conn.startDir; t.FollowsProject() && t.OwnDir() == "" && resolve.RealPath(dir) != t.View.Place() {
		op.notify(opts, fmt.Sprintf("the server runs in %s, as callers outside any project share one copy of it", dir))
	}
}

// withCopyHint names a likely cause if a server fails to start beside another project's copy.
func (op *Operation) withCopyHint(e *failure.Error) *failure.Error {
	if e.Code != failure.Startup || op.lease == nil || len(op.lease.Others) == 0 || !op.Target.FollowsProject() {
		return e
	}
	hinted := *e
	hinted.Hint = strings.TrimSpace(fmt.Sprintf(`%s Another copy of it is running. If it allows only one, share that with "%s".`,
		e.Hint, program.Command("set", op.Target.ServiceID, "--cwd", "DIR")))
	return &hinted
}

func (op *Operation) notify(opts CallOptions, text string) {
	text = termtext.Line(op.Target.ID + ": " + text)
	if opts.Notice != nil {
		opts.Notice(text)
	} else {
		op.Target.View.Warn(text)
	}
}

// takeMark reports whether a session that has ended left a mark for this copy.
// In a session, it then holds the mark for as long as the process lives.
func (c *Client) takeMark(t *resolve.Target, copyTraits traits) (left bool) {
	sharing := t.View.Sharing
	if sharing.StateDir == "" || t.OneOff {
		return false
	}
	kind := plainMark
	if t.Entry.KeepAlive {
		kind = keptMark
	}
	path := filepath.Join(sharing.StateDir, fingerprint.Of(t.Key(), copyTraits.without(questionsTrait).fingerprint())+kind)
	_, err := os.Lstat(path)
	left = err == nil
	if sharing.IsSession {
		removeMarks(sharing.StateDir, func(mark os.FileInfo) bool { return time.Since(mark.ModTime()) > markLifetime })
		_ = system.MakePrivateDir(sharing.StateDir) // If this fails, so does the lock.
	} else if !left {
		return false
	}
	lock, err := system.TryLock(path)
	if err != nil {
		return false // A running session holds it, perhaps this one.
	}
	if sharing.IsSession {
		c.marks.Store(path, lock)
	} else {
		lock.Release()
		_ = os.Remove(path) // At worst, the next caller is told too.
	}
	return left
}

// ForgetState removes the marks of the servers that have no keepAlive. Whoever
// stops a session expects those to start afresh with each command.
func ForgetState(dir string) {
	removeMarks(dir, func(mark os.FileInfo) bool { return strings.HasSuffix(mark.Name(), plainMark) })
}

func removeMarks(dir string, unwanted func(os.FileInfo) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if mark, err := entry.Info(); err == nil && unwanted(mark) {
			_ = os.Remove(filepath.Join(dir, mark.Name())) // It is only an empty file.
		}
	}
}
