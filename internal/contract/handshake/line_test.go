package handshake

import "testing"

func FuzzLine(f *testing.F) {
	f.Add("1|1|unix|/tmp/plugin1|grpc|\n")
	f.Add("1|1|pipes||grpc")
	f.Add("a | table | of | words")
	f.Fuzz(func(t *testing.T, text string) {
		line, ok := ParseLine(text)
		if again, _ := ParseLine(line.String() + "|"); ok && again != line {
			t.Errorf("%q reads as %+v, and then as %+v", text, line, again)
		}
	})
}
