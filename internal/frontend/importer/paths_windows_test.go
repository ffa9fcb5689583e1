package importer

import "testing"

func TestPastedCommandKeepsItsBackslashes(t *testing.T) {
	entries, err := source{}.readCommands(`claude mcp add db -- node C:\db\s.js \\nas\data D:\ "C:\My Dir" 'E:\x' \"`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `["C:\\db\\s.js","\\\\nas\\data","D:\\","C:\\My Dir","E:\\x","\""]`
	if got := entries[0].fields.Get("args").Raw; got != want {
		t.Errorf("args = %s, want %s", got, want)
	}
}

func TestPrimeIsKnownInAnyCase(t *testing.T) {
	if !IsPrime("cursor", []byte(`{"command": "C:\\bin\\prime.EXE", "args": ["mcp", "serve"]}`)) {
		t.Error("prime.EXE was taken for another server")
	}
}
