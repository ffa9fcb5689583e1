package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestNoTwoIDsShareAFileWhenCaseIsIgnored(t *testing.T) {
	s := Open(t.TempDir())
	owners := map[string]string{}
	for _, id := range []string{"db", "DB", "Db", "!d!b", "%21d%21b", "é", "É", "a/b", "a%2Fb", "a%2fb", "../db"} {
		path := s.ConnectionPath("listings", id, ".json")
		if other, taken := owners[strings.ToLower(path)]; taken || filepath.Dir(path) != s.Path("listings") {
			t.Errorf("%q has the file %s, as has %q", id, path, other)
		}
		owners[strings.ToLower(path)] = id
	}
}

func TestMemoUnderItsOldNameIsCarriedOverAndForgotten(t *testing.T) {
	s := Open(t.TempDir())
	write(t, s.Path("connections", "DB.json"), `{"version":1,"memo":{"login":"first"}}`)
	write(t, s.ConnectionPath("listings", "DB", ".json"), `{}`)
	must(t, s.UpdateMemo(t.Context(), "DB", func(m *Memo) { m.Checked = "now" }))
	if m := s.Memo("DB"); m.Login != "first" || m.Checked != "now" {
		t.Errorf("the memo is %+v", m)
	}
	must(t, s.Forget(t.Context(), "DB"))
	if left, _ := filepath.Glob(s.Path("*", "*.json")); len(left) > 0 {
		t.Errorf("Forget left %q", left)
	}
}

func TestOldNameDoesNotReachAnotherConnectionsMemo(t *testing.T) {
	s := Open(t.TempDir())
	must(t, s.UpdateMemo(t.Context(), "db", func(m *Memo) { m.Login = "db's" }))
	// Two names for one file are what a disk that ignores case has anyway.
	if err := os.Link(s.Path("connections", "db.json"), s.Path("connections", "DB.json")); !errors.Is(err, os.ErrExist) {
		must(t, err)
	}
	if m := s.Memo("DB"); m.Login != "" {
		t.Errorf("DB got the memo %+v", m)
	}
	must(t, s.Forget(t.Context(), "DB"))
	if _, err := os.Stat(s.Path("connections", "DB.json")); err != nil {
		t.Errorf("forgetting DB removed db's file: %v", err)
	}
}

func TestLogoutLeavesOnlyTheKeptNotes(t *testing.T) {
	s := Open(t.TempDir())
	must(t, s.UpdateMemo(t.Context(), "a", func(m *Memo) { m.Login, m.Notes = "first", []byte(`{"account":"me","keep":{"issuer":"i"}}`) }))
	must(t, s.ForgetLogin(t.Context(), "a"))
	if m := s.Memo("a"); m.Login != "" || string(m.Notes) != `{"keep":{"issuer":"i"}}` {
		t.Errorf("the memo is %+v", m)
	}
}
