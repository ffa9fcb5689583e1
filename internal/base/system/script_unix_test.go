//go:build unix

package system

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseShebang(t *testing.T) {
	for head, want := range map[string]shebang{
		"#!/bin/sh -e\nx\r\n":                    {interpreter: "/bin/sh"},
		"#! /usr/bin/env node\r\n":               {interpreter: "/usr/bin/env", viaEnv: "node", crlf: true},
		"#!/usr/bin/env -S A=1 deno run --quiet": {interpreter: "/usr/bin/env", viaEnv: "deno"},
		"#!/usr/bin/env /opt/node server\n":      {interpreter: "/usr/bin/env"},
		"#!\n/bin/sh":                            {},
		"\x7fELF":                                {},
	} {
		if got := parseShebang(head); got != want {
			t.Errorf("%q gives %+v, want %+v", head, got, want)
		}
	}
}

// What is looked up in PATH must be a bare name from the first line.
func FuzzShebang(f *testing.F) {
	f.Add("#!/usr/bin/env -S node ../x\r\nrest")
	f.Fuzz(func(t *testing.T, head string) {
		name := parseShebang(head).viaEnv
		first, _, _ := strings.Cut(head, "\n")
		if strings.ContainsAny(name, "/ \r\n") || !strings.Contains(first, name) {
			t.Errorf("%q names %q", head, name)
		}
	})
}

func TestABareScriptRunsWithNoArgs(t *testing.T) {
	cmd := &exec.Cmd{Path: filepath.Join(t.TempDir(), "serve")}
	if err := errors.Join(os.WriteFile(cmd.Path, []byte("echo ran\n"), 0o700), ResolveCommand(cmd)); err != nil {
		t.Fatal(err)
	}
	if out, err := cmd.Output(); string(out) != "ran\n" {
		t.Errorf("printed %q, %v", out, err)
	}
}
