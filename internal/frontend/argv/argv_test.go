package argv

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kballard/go-shellquote"
	urfave "github.com/urfave/cli/v2"
)

func testFlags() []urfave.Flag {
	return []urfave.Flag{Switch("force", ""), Text("output", "", "o"), Number("limit", ""), List("header", "")}
}

func TestSplit(t *testing.T) {
	for line, want := range map[string]Line{
		"a --force b":                    {Flags: []string{"--force"}, Args: []string{"a", "b"}},
		"-o x a":                         {Flags: []string{"--output=x"}, Args: []string{"a"}},
		"--output=a=b --limit 5":         {Flags: []string{"--output=a=b", "--limit=5"}},
		"--output - -":                   {Flags: []string{"--output=-"}, Args: []string{"-"}},
		"--output -x":                    {Flags: []string{"--output=-x"}},
		"--header a --header=":           {Flags: []string{"--header=a", "--header="}},
		"a --":                           {Args: []string{"a"}, Rest: []string{}},
		"a --force=false -- --force --b": {Flags: []string{"--force=false"}, Args: []string{"a"}, Rest: []string{"--force", "--b"}},
	} {
		got, err := split(testFlags(), strings.Fields(line))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func TestSplitRefusesWithoutQuotingAValue(t *testing.T) {
	for line, want := range map[string]string{
		"--output":           "--output needs a value",
		"--output --force":   "--output needs a value",
		"--output -- a":      "--output needs a value",
		"--output=":          "--output needs a value",
		"-o a --output b":    "--output is given twice",
		"--force=hunter2":    "--force takes no value",
		"--limit hunter2":    "--limit takes a positive whole number",
		"--limit 0":          "--limit takes a positive whole number",
		"--limit 010":        "--limit takes a positive whole number",
		"--token=hunter2":    "there is no flag --token",
		"'--token hunter2'":  "there is no flag --token",
		"-phunter2":          "there is no flag -p",
		"--headers=hunter2":  "there is no flag --headers; did you mean --header?",
		"--out=hunter2 rest": "there is no flag --out; did you mean --output?",
	} {
		words, _ := shellquote.Split(line)
		if _, err := split(testFlags(), words); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestParseKeepsValuesWhole(t *testing.T) {
	line, err := Parse(testFlags(), []string{"--header=a, b", "--header= c "})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := line.StringSlice("header"), []string{"a, b", " c "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Whatever split accepts, urfave/cli accepts too, and splitting it again changes nothing.
func FuzzSplit(f *testing.F) {
	f.Add("a\n--force\n-o\nx\n--\n--limit")
	f.Add("--header\na,b\n--limit=7\n-\n--force=T")
	f.Add("---\n-=\n-\xff")
	f.Fuzz(func(t *testing.T, text string) {
		line, err := split(testFlags(), strings.Split(text, "\n"))
		if err != nil {
			return
		}
		words := slices.Concat(line.Flags, line.Args)
		if line.Rest != nil {
			words = slices.Concat(words, []string{"--"}, line.Rest)
		}
		again, err := split(testFlags(), words)
		if diff := cmp.Diff(line, again); err != nil || diff != "" {
			t.Fatalf("a second split: %v\n%s", err, diff)
		}
		if _, err := Parse(testFlags(), words); err != nil {
			t.Fatalf("%q: %v", line.Flags, err)
		}
	})
}
