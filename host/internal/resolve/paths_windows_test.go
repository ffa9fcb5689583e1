package resolve

import "testing"

func TestPathFromTheRootOfTheDrive(t *testing.T) {
	for path, want := range map[string]string{`\work`: `D:\work`, `/work`: `D:\work`, `work`: `D:\shop\work`, `C:\work`: `C:\work`} {
		if got := (Caller{Dir: `D:\shop`}).Abs(path); got != want {
			t.Errorf("Abs(%s) = %s, want %s", path, got, want)
		}
	}
}

func TestProfileDirectoryWithAStrayQuote(t *testing.T) {
	if err := (&Profile{Dirs: []string{`C:\My Work"`}}).Validate(); err == nil {
		t.Error("a directory that cannot exist was accepted")
	}
}
