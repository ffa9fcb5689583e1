package wwwauth

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		headers        []string
		schemes, scope string
		deadToken      bool
	}{
		{nil, "", "", false},
		{[]string{`Bearer error="invalid_token", scope="a b"`}, "bearer", "a b", true},
		{[]string{`BEARER Error = invalid_token scope=a`}, "bearer", "a", true},
		{[]string{`Basic realm="say \"error=invalid_token\", DPoP"`}, "basic", "", false},
		{[]string{`DPoP error="use_dpop_nonce", scope=""`, `Bearer error="invalid_token", scope="b"`}, "dpop bearer", "b", true},
	} {
		got := Parse(c.headers)
		if strings.Join(got.Schemes, " ") != c.schemes || got.Param("scope") != c.scope || got.HasError("invalid_token") != c.deadToken {
			t.Errorf("%q gave %+v", c.headers, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a", error=invalid_token`)
	f.Fuzz(func(t *testing.T, realm string) {
		Parse([]string{realm})
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(realm)
		if got := Parse([]string{`Bearer realm="` + quoted + `"`}); len(got.Schemes) != 1 || got.Param("error") != "" {
			t.Errorf("the realm %q gave %+v", realm, got)
		}
	})
}
