package soak

import (
	"math/rand/v2"
	"os"
	"time"

	"github.com/tidwall/gjson"
)

func (s *soak) keepRotating() {
	random := rand.New(rand.NewPCG(*seed, 1<<63))
	loginWorks := true
	for range s.rotationDue {
		loginWorks = loginWorks && s.rotate(random)
		s.provider.ForgetRequests()
	}
}

// rotate ends the access token, and reports whether a new one was saved.
func (s *soak) rotate(random *rand.Rand) bool {
	s.rotating.Lock()
	defer s.rotating.Unlock()
	before := s.storedRefreshToken()
	byTheClock, headStart := random.IntN(2) == 0, time.Duration(random.IntN(10))*time.Millisecond
	if byTheClock && s.agent.expire() {
		// Both programs now want to refresh, and either may be first.
		time.Sleep(headStart)
		s.agent.refresh()
	} else {
		s.provider.ExpireAccess()
	}

	for limit := time.Now().Add(3 * longStop); s.storedRefreshToken() == before; time.Sleep(time.Millisecond) {
		if s.Context().Err() != nil {
			return false
		}
		last := s.call(s.callersThrough(embedded)[0], signedIn, "say", "{}")
		if time.Now().After(limit) {
			s.broken("no new token was saved, and a call is told %s: %s", last.code, last.text)
			return false
		}
	}
	return true
}

func (s *soak) storedRefreshToken() string {
	data, err := os.ReadFile(s.authPath())
	token := gjson.GetBytes(data, grantKey+".refresh").Str
	if token == "" {
		s.broken("the login is gone from auth.json: %v", err)
	}
	return token
}
