package secret

import (
	"slices"
	"testing"
)

func TestWindowsCommandLines(t *testing.T) {
	for _, test := range []struct{ args, want []string }{
		{[]string{"/c", `set API_KEY=hunter2&& node C:\s.js`}, []string{"hunter2"}},
		{[]string{"/C", `SET "API_KEY=a&b c" && set DB_PASSWORD=d e&& node s.js --token f1`}, []string{"a&b c", "d e", "f1"}},
		{[]string{"/c", `set MODE=fast&& node s.js`}, nil},
		{[]string{"/user:ann", "/password:hunter2"}, []string{"hunter2"}},
		{[]string{"-v", "/secrets:/Mounted"}, nil},
	} {
		if got := InArgs(test.args); !slices.Equal(got, test.want) {
			t.Errorf("InArgs(%q) = %q, want %q", test.args, got, test.want)
		}
	}
}
