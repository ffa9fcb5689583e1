package stdio

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/prime-mcp/prime/sdk"
)

// environment returns the variables of a sandboxed server. The sandbox's own take the
// place of those that the server would inherit, and yield to those that its entry sets.
func (s *sandbox) environment(environ, moreBinDirs []string) []string {
	var inherited, set []string
	ours := os.Environ()
	for _, entry := range environ {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "SSH_AUTH_SOCK", strings.HasPrefix(name, "DBUS_"):
		case name == "PATH":
			set = append(set, strings.Join(append([]string{entry}, moreBinDirs...), ":"))
		case !slices.Contains(ours, entry):
			set = append(set, entry)
		case !s.pointsOutside(name, value):
			inherited = append(inherited, entry)
		}
	}
	own := []string{"HOME=" + s.home(), "TMPDIR=" + s.temp(), "npm_config_update_notifier=false"}
	if base := userDir("PYTHONUSERBASE", ".local"); s.reaches(realPath(filepath.Join(base, "lib"))) {
		own = append(own, "PYTHONUSERBASE="+base) // for what pip --user installed
	}
	if !s.Network {
		// Even with a full cache, both would first ask their registry.
		own = append(own, "npm_config_offline=true", "UV_OFFLINE=1")
	}
	return slices.Concat(registries(), inherited, own, set)
}

// pointsOutside reports whether a variable would send a program to a place that is closed to it.
// Without the variable, the program uses its private home.
func (s *sandbox) pointsOutside(name, value string) bool {
	switch strings.ToUpper(name) {
	case "DISPLAY", "WAYLAND_DISPLAY", "TEMP", "TMP",
		"NPM_CONFIG_CACHE", "UV_CACHE_DIR", "UV_TOOL_DIR", "UV_TOOL_BIN_DIR", "UV_PYTHON_INSTALL_DIR", "PIP_CACHE_DIR":
		return true
	}
	if strings.HasPrefix(name, "XDG_") {
		return true
	}
	if !filepath.IsAbs(value) || strings.Contains(value, ":") {
		return false
	}
	path := realPath(value)
	holdsItsRuntime := holdsAny(path, s.Read) // as JAVA_HOME does
	return !s.reaches(path) && !holdsItsRuntime
}

// certificates returns the files and directories that environ names as certificate authorities.
func certificates(environ []string) (paths []string) {
	for _, entry := range slices.Concat(registries(), environ) {
		switch name, value, _ := strings.Cut(entry, "="); strings.ToUpper(name) {
		case "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
			"GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "NIX_SSL_CERT_FILE", "DENO_CERT", "PIP_CERT", "NPM_CONFIG_CAFILE":
			if filepath.IsAbs(value) {
				paths = append(paths, value)
			}
		}
	}
	return paths
}

// registries returns the user's choice of package registries, as variables. The files
// that hold it may hold tokens, and stay closed. Without it, npx or uvx would ask the
// public registry for a private package's name, which anyone may have taken.
func registries() []string {
	// Ambient knows which settings are no secret, and takes the passwords out of addresses.
	return sdk.Ambient(slices.Concat(npmRegistries(), uvRegistries()))
}

func npmRegistries() (environ []string) {
	home, _ := os.UserHomeDir()
	data, _ := os.ReadFile(cmp.Or(os.Getenv("npm_config_userconfig"), os.Getenv("NPM_CONFIG_USERCONFIG"), filepath.Join(home, ".npmrc")))
	for key, value := range readSettings(data) {
		name := "npm_config_" + key
		if key == "https-proxy" {
			name = "npm_config_https_proxy"
		}
		wanted := strings.HasSuffix(key, "registry") || strings.HasSuffix(key, "proxy") || key == "cafile"
		if wanted && os.Getenv(strings.ToUpper(name)) == "" {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

func uvRegistries() (environ []string) {
	var config struct {
		IndexURL string   `toml:"index-url"`
		Extra    []string `toml:"extra-index-url"`
		Index    []struct {
			URL               string
			Default, Explicit bool
		}
	}
	data, _ := os.ReadFile(cmp.Or(os.Getenv("UV_CONFIG_FILE"), filepath.Join(userDir("XDG_CONFIG_HOME", ".config"), "uv", "uv.toml")))
	_ = toml.Unmarshal(data, &config) // uv itself reports a damaged file.
	for _, index := range config.Index {
		if index.Default {
			config.IndexURL = index.URL
		} else if !index.Explicit {
			config.Extra = append(config.Extra, index.URL)
		}
	}
	if config.IndexURL != "" {
		environ = append(environ, "UV_INDEX_URL="+config.IndexURL)
	}
	if len(config.Extra) > 0 {
		environ = append(environ, "UV_EXTRA_INDEX_URL="+strings.Join(config.Extra, " "))
	}
	return environ
}

// readSettings reads the "key = value" lines of .npmrc or pyvenv.cfg.
func readSettings(data []byte) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && !strings.ContainsAny(key, "#;") {
			settings[strings.TrimSpace(key)] = strings.Trim(value, " \t\"'")
		}
	}
	return settings
}

// userDir returns the directory that a variable names, or else its usual place.
func userDir(variable, inHome string) string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(variable), filepath.Join(home, inHome))
}
