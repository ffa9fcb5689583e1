package secret

import (
	"slices"
	"strings"
	"testing"
)

// In these command lines, | parts the words and * is what is hidden.
func TestHideArgs(t *testing.T) {
	for line, want := range map[string]string{
		"Server=db;User Id=sa;Password=PW;":                   "Server=db;User Id=sa;Password=*;",
		"--dsn=Password=PW;Server=db":                         "--dsn=Password=*;Server=db",
		"--password=a;b=c":                                    "--password=*",
		"DRIVER={SQL};UID=sa;PWD={P;W}":                       "DRIVER={SQL};UID=sa;PWD={*}",
		"host=db password=PW":                                 "host=db password=*",
		"password='P W' host=db":                              "password='*' host=db",
		"-c|host=db password=PW":                              "-c|host=db password=*",
		"jdbc:sqlserver://db:1433;user=sa;password=PW":        "jdbc:sqlserver://db:1433;user=sa;password=*",
		"--dsn=app:PW@tcp(db:3306)/x?tls=true":                "--dsn=app:*@tcp(db:3306)/x?tls=true",
		"scott/tiger@db:1521/x":                               "scott/*@db:1521/x",
		"--user|app:PW":                                       "--user|app:*",
		"--user=app:PW":                                       "--user=app:*",
		"-u|root|-pPW|-p|3306":                                "-u|root|-p*|-p|3306",
		"-U|sa|-P|PW":                                         "-U|sa|-P|*",
		"db-server --api-key 'a b' -v":                        "db-server --api-key '*' -v",
		`{"dsn":"host=db password=PW"}`:                       `{"dsn":"host=db password=*"}`,
		"https://a.example?db=pg%3A%2F%2Fa%3AP%2540W%40db":    "*",
		"server-postgres|postgres://postgres:postgres@db/x":   "server-postgres|postgres://postgres:*@db/x",
		"user=admin password=admin|--token|a|--name|a":        "user=admin password=*|--token|*|--name|a",
		"--token|s3cr3t-value|--again=s3cr3t-value":           "--token|*|--again=*",
		"docker|run|--user|1000:1000|-u|node:node|-p|80:80":   "",
		"python|-u|server.py|-p|stdio|--user|me":              "",
		"npm:server@1.2|acme/server@v1|from:me@a.example":     "",
		"password=${PW} host=db|-u|${A}:${B}|--key=${A}.${B}": "",
	} {
		if want == "" {
			want = line
		}
		got := strings.ReplaceAll(strings.Join(HideArgs(strings.Split(line, "|")), "|"), Redacted, "*")
		if got != want {
			t.Errorf("%s is shown as %s, want %s", line, got, want)
		}
	}
}

func TestCredentialsMakeNoGuess(t *testing.T) {
	const id = "3f2b8c1e-7a4d-4e9b-b6c5-1d0e9f8a7b6c"
	args := []string{"--key", "customer_id_2024", "https://a.example/" + id, "--api-key", "open-sesame"}
	if got := CredentialsInArgs(args); !slices.Equal(got, args[4:]) {
		t.Errorf("CredentialsInArgs = %q", got)
	}
	if got := Credentials("BOARD", id); got != nil {
		t.Errorf("Credentials = %q", got)
	}
}

func TestACarefulSetLeavesOrdinaryWords(t *testing.T) {
	var set CarefulSet
	set.Keep("mongodb://admin:database@db", "mongodb://admin:s3cr3t-value@db")
	got := set.Text("drop-database at mongodb://admin:database@db with s3cr3t-value")
	if want := "drop-database at [REDACTED] with [REDACTED]"; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzSplitLosesNothing(f *testing.F) {
	f.Add("--user", "app:app@db password=app")
	f.Add("-c", `{"token":"a\u0062"}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		args := []string{first, second}
		for i, pieces := range SplitArgs(args) {
			joined := ""
			for _, piece := range pieces {
				joined += piece.Text
			}
			if joined != args[i] {
				t.Errorf("%q is split as %v", args[i], pieces)
			}
		}
	})
}
