package credential

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/sdk"
)

func expire() { time.Sleep(2 * tokenLifetime) }

// lockAsPrimeAgent takes auth.json.lock by the plain convention.
func (w *world) lockAsPrimeAgent() (unlock func()) {
	lock := w.path("auth.json.lock")
	if err := errors.Join(os.Mkdir(lock, 0o755), os.Chtimes(lock, time.Now(), time.Now())); err != nil {
		w.Error(err)
	}
	return func() { os.Remove(lock) }
}

func TestManyCallersInManyProcessesMakeOneRefresh(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		var callers sync.WaitGroup
		for range 4 {
			s := w.source()
			for range 5 {
				callers.Go(func() { w.wantToken(s, Refusal{}, "a1") })
			}
		}
		callers.Wait()
		w.wantStored("r1")
	})
}

func TestRefusalsOfOneTokenMakeOneRefresh(t *testing.T) {
	for _, signs := range []bool{false, true} {
		for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
			inWorld(t, func(w *world) {
				w.signs = signs
				here, elsewhere := w.source(), w.source()
				sources := []*Source{here, here, here, elsewhere}
				var sent []Answer
				for _, s := range sources {
					sent = append(sent, w.wantToken(s, Refusal{}, "a0"))
				}
				for i, s := range sources {
					w.wantToken(s, refusalOf(sent[i], status, `Bearer error="invalid_token"`), "a1")
				}
			})
		}
	}
}

func TestGoodTokenNeedsNoLockAndWritesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.signs = true
		defer w.lockAsPrimeAgent()()
		before, start := w.files(), time.Now()
		s := w.source()
		answer := w.wantToken(s, Refusal{}, "a0")
		if last := w.requests[len(w.requests)-1]; last.Request == nil {
			w.Error("the first request was not signed")
		}
		answer = w.wantToken(s, refusalOf(answer, http.StatusUnauthorized, `DPoP algs="ES256", error="use_dpop_nonce"`), "a0")
		if _, err := s.Get(w.Context(), nil, refusalOf(answer, http.StatusForbidden, `Bearer error="insufficient_scope"`)); err == nil {
			w.Error("a missing scope was no error")
		}
		if after := w.files(); time.Since(start) > 0 || !slices.Equal(after, before) {
			w.Errorf("waited %s, and left %q", time.Since(start), after)
		}
	})
}

func TestSigningWithAnInstalledPluginTakesNoLock(t *testing.T) {
	inWorld(t, func(w *world) {
		w.signs = true
		s := w.source()
		vault := s.config.Vault
		vault.Slot = vault.Store.PluginSlot("a", "fake")
		w.must(vault.SaveLogin(w.Context(), &sdk.Credential{State: grantFor(0)}))
		w.wantToken(s, Refusal{}, "a0")

		unlock, err := vault.Store.Lock(w.Context(), "a")
		w.must(err)
		start := time.Now()
		w.wantToken(s, Refusal{}, "a0")
		unlock()
		if waited := time.Since(start); waited > 0 {
			w.Errorf("waited %s", waited)
		}
		expire()
		w.wantToken(s, Refusal{}, "a1")
	})
}

func TestRefreshHoldsPrimeAgentsLockAndKeepsItFresh(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		w.during = func(*fakeProcess) {
			time.Sleep(25 * time.Second)
			info, err := os.Stat(w.path("auth.json.lock"))
			if err != nil || time.Since(info.ModTime()).Abs() > 5*time.Second {
				w.Errorf("the lock is missing or old: %v", err)
			}
		}
		w.wantToken(w.source(), Refusal{}, "a1")
		if slices.Contains(w.files(), "/auth.json.lock") {
			w.Error("the lock was not released")
		}
	})
}

func TestWaitsForPrimeAgentsRefreshAndSaysSo(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		unlock := w.lockAsPrimeAgent()
		token := w.rotate("r0")
		time.AfterFunc(10*time.Second, func() {
			w.storeGrant(token)
			unlock()
		})
		var notice string
		ctx := dirlock.WithNotice(w.Context(), func(message string) { notice = message })
		answer, err := w.source().Get(ctx, nil, Refusal{})
		w.must(err)
		if answer.Headers["Authorization"] != "a1" || !strings.Contains(notice, "auth.json.lock") {
			w.Errorf("got %v, after the notice %q", answer.Headers, notice)
		}
	})
}

func TestBlockedRefresh(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.source()
		unlock, err := s.config.Vault.Store.Lock(w.Context(), "a")
		w.must(err)

		time.Sleep(tokenLifetime + time.Minute)
		start := time.Now()
		w.wantToken(s, Refusal{}, "a0")
		if waited := time.Since(start); waited > briefWait {
			w.Errorf("waited %s, though the old token still worked", waited)
		}

		expire()
		_, err = s.Get(w.Context(), nil, Refusal{})
		if err == nil || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
			w.Errorf("got %v, want an error that names the holder", err)
		}
		unlock()
		w.wantToken(s, Refusal{}, "a1")
	})
}

func TestTokenIsRenewedWhileItStillWorks(t *testing.T) {
	inWorld(t, func(w *world) {
		time.Sleep(tokenLifetime + time.Minute)
		w.wantToken(w.source(), Refusal{}, "a1")
	})
}

func TestRefreshOutlivesItsCallerAndClose(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		s := w.source()
		ctx, cancel := context.WithTimeout(w.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := s.Get(ctx, nil, Refusal{}); !errors.Is(err, context.DeadlineExceeded) {
			w.Errorf("got %v", err)
		}
		s.Close()
		w.wantStored("r1")
	})
}

func TestSavesAfterPrimeAgentTookTheLockOver(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		w.during = func(*fakeProcess) {
			os.Remove(w.path("auth.json.lock"))
			time.AfterFunc(5*time.Second, w.lockAsPrimeAgent())
		}
		start := time.Now()
		w.wantToken(w.source(), Refusal{}, "a1")
		w.wantStored("r1")
		if time.Since(start) < 5*time.Second {
			w.Error("saved while Prime Agent held the lock")
		}
	})
}

func TestAnotherLoginOutranksARefresh(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		w.during = func(*fakeProcess) { w.storeGrant(70) }
		s := w.source()
		w.wantToken(s, Refusal{}, "a1")
		w.wantStored("r70")
		w.wantToken(s, Refusal{}, "a70")
	})
}

// blockSaving makes the next refresh lose its lock to a file, which no program removes.
func (w *world) blockSaving() (unblock func()) {
	lock := w.path("auth.json.lock")
	w.during = func(*fakeProcess) {
		if err := errors.Join(os.Remove(lock), os.WriteFile(lock, nil, 0o600)); err != nil {
			w.Error(err)
		}
	}
	return func() { os.Remove(lock) }
}

func TestSaveThatFailsAtFirstIsRepeated(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		time.AfterFunc(3*time.Second, w.blockSaving())
		w.wantToken(w.source(), Refusal{}, "a1")
		w.wantStored("r1")
	})
}

func TestTokenThatCannotBeSavedIsKept(t *testing.T) {
	for name, then := range map[string]func(w *world, s *Source){
		"the next call saves it": func(w *world, s *Source) { w.wantToken(s, Refusal{}, "a1") },
		"time saves it":          func(*world, *Source) { time.Sleep(time.Minute) },
		"Close saves it":         func(_ *world, s *Source) { s.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				expire()
				unblock, s := w.blockSaving(), w.source()
				for range 2 {
					if _, err := s.Get(w.Context(), nil, Refusal{}); err == nil || !strings.Contains(err.Error(), "cannot save") {
						w.Errorf("got %v", err)
					}
				}
				unblock()
				then(w, s)
				w.wantStored("r1")
			})
		})
	}
}

func TestSuspendedPluginIsResumed(t *testing.T) {
	inWorld(t, func(w *world) {
		expire()
		w.during = func(p *fakeProcess) { <-p.resumed }
		w.wantToken(w.source(), Refusal{}, "a1")
	})
}

func TestCallersShareTheFailureOfAPlugin(t *testing.T) {
	for want, fault := range map[string]func(*fakeProcess){
		"no credential within " + refreshTime.String(): func(p *fakeProcess) { <-p.gone },
		"exited": func(p *fakeProcess) {
			time.Sleep(time.Second)
			p.Kill()
			time.Sleep(time.Second)
		},
	} {
		inWorld(t, func(w *world) {
			expire()
			w.during = fault
			s := w.source()
			var callers sync.WaitGroup
			for range 3 {
				callers.Go(func() {
					_, err := s.Get(w.Context(), nil, Refusal{})
					if err == nil || !strings.Contains(err.Error(), want) || Crashed(err) != (want == "exited") {
						w.Errorf("got %v, want %q", err, want)
					}
				})
			}
			callers.Wait()

			time.Sleep(time.Minute)
			w.storeGrant(9)
			w.wantToken(s, Refusal{}, "a9")
			if len(w.processes) != 2 {
				w.Errorf("the plugin was started %d times", len(w.processes))
			}
		})
	}
}

func TestPluginGetsTheFixedHeaders(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.source()
		s.config.Headers = func(context.Context) (map[string]string, error) { return map[string]string{"X-Team": "a"}, nil }
		w.wantToken(s, Refusal{}, "a0")
		if got := w.requests[0].Headers; got["X-Team"] != "a" {
			w.Errorf("the plugin got %v", got)
		}
	})
}
