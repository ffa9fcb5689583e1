package rawjson

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAFaultAnywhereInALongStringIsFound(t *testing.T) {
	whole := []byte(`{"a":"` + strings.Repeat("x", 3*blockBytes+2) + `","b":"` + strings.Repeat("0", blockBytes) + `"}`)
	inserts := []string{`"`, `\`, `\"`, `\u12`, `\u0041`, "\n", "\x7f", "é", `","c":"`, `":`}
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		at := min(random.IntN(5)*blockBytes+random.IntN(20), len(whole))
		insert := inserts[random.IntN(len(inserts))]
		data := slices.Concat(whole[:at], []byte(insert), whole[at:])
		members, valid := Scan(data)
		if valid != json.Valid(data) || valid && string(members.Bytes()) != string(data) && insert != "\n" {
			t.Fatalf("with %q at %d, valid is %v and there are %d members", insert, at, valid, len(members))
		}
	}
}
