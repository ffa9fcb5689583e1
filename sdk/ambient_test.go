package sdk_test

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/sdk"
)

func TestAmbient(t *testing.T) {
	const dropped, kept = "", "the same"
	for entry, want := range map[string]string{
		"WAYLAND_DISPLAY=wayland-0":                  kept,
		"XDG_CONFIG_HOME=/c":                         kept,
		"NPM_CONFIG_REGISTRY=https://m.invalid/@a/b": kept,
		"npm_config_@acme:registry=http://m.invalid": kept,
		"ASDF_NODEJS_VERSION=22":                     kept,
		"HTTPS_PROXY=http://me:pw@proxy.invalid":     kept,

		"UV_INDEX=a=https://me:p@w@a.invalid/x https://token@b.invalid": "UV_INDEX=a=https://a.invalid/x https://b.invalid",
		"GOPROXY=https://a.invalid,https://me:pw@b.invalid,direct":      "GOPROXY=https://a.invalid,https://b.invalid,direct",

		"npm_config_//m.invalid/:_authToken=x": dropped,
		"UV_INDEX_ACME_PASSWORD=x":             dropped,
		"DOCKER_AUTH_CONFIG=x":                 dropped,
		"XDG_ACTIVATION_TOKEN=x":               dropped,
		"XDG_VENDOR_API_KEY=x":                 dropped,
		"HF_TOKEN=x":                           dropped,
		"AWS_SECRET_ACCESS_KEY=x":              dropped,
		"LD_PRELOAD=x":                         dropped,
		// Under npx, these would make another npx run the wrong package.
		"npm_config_package=x": dropped,
		"npm_config_call=x":    dropped,
	} {
		if want == kept {
			want = entry
		}
		if got := strings.Join(sdk.Ambient([]string{entry}), "\n"); got != want {
			t.Errorf("%s became %q, want %q", entry, got, want)
		}
	}
}
