package pool

import (
	"cmp"
	"slices"
	"time"
)

// maxLosses bounds what the pool remembers of one connection's copies.
const maxLosses = 100

// A Reason says why a copy was closed, and completes a sentence that ends in "because".
type Reason string

// The reasons.
const (
	Exited    Reason = "it ended by itself"
	Forgot    Reason = "it ended its session"
	Unfit     Reason = "it stopped answering, or its key changed"
	Changed   Reason = "its settings or keys changed"
	Moved     Reason = "its caller's directory or variables changed"
	Crowded   Reason = "too many copies of it were open"
	Restarted Reason = "someone asked for a restart"
)

// An ending is a copy that has been taken out of use.
type ending struct {
	key    Key
	reason Reason
}

// replacedBy reports whether a copy for key takes this one's place.
func (e ending) replacedBy(key Key) bool {
	switch e.reason {
	case Moved:
		return true
	case Changed:
		// The change may be to the very variables or directory that told its callers apart.
		return e.key.Dir == key.Dir || e.key.Dir == "" || key.Dir == ""
	}
	return e.key.Caller == key.Caller
}

// Use notes that the connection now holds state. If it has taken the place of a
// copy that did, Use says why: to anyone until a user who was told has finished, and
// to each user whose last call was to an older copy. earlier is asked, at the first
// use, about copies from before the pool was made.
func (l *Lease[C]) Use(lastCall time.Time, earlier func() Reason) (lost Reason) {
	p, m := l.pool, l.member
	p.mu.Lock()
	defer p.mu.Unlock()
	if !m.used {
		m.used, m.firstUsed = true, time.Now()
		m.lost = cmp.Or(p.takeLoss(m.key), earlier())
		if m.retired != "" {
			p.noteLoss(m)
		}
	}
	usedOlderCopy := !lastCall.IsZero() && lastCall.Before(m.firstUsed)
	if m.told && !usedOlderCopy {
		return ""
	}
	l.told = true
	return m.lost
}

func (p *Pool[C]) noteLoss(m *member[C]) {
	// A pool's only caller knows of a restart, having asked for it.
	if !m.used || (m.retired == Restarted && !p.Shared) {
		return
	}
	losses := append(p.losses[m.key.ID], ending{m.key, m.retired})
	p.losses[m.key.ID] = losses[max(0, len(losses)-maxLosses):]
}

func (p *Pool[C]) takeLoss(key Key) Reason {
	losses := p.losses[key.ID]
	i := slices.IndexFunc(losses, func(e ending) bool { return e.key.Caller == key.Caller })
	if i < 0 {
		i = slices.IndexFunc(losses, func(e ending) bool { return e.replacedBy(key) })
	}
	if i < 0 {
		return ""
	}
	reason := losses[i].reason
	p.losses[key.ID] = slices.Delete(losses, i, i+1)
	return reason
}
