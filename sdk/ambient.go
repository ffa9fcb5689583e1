package sdk

import (
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/system"
)

// Ambient returns the entries of environ that every plugin and child process
// gets: what a program needs to run, find its files and tools, show a window and
// reach the network. Anything else may be a secret, and has to be named to be
// passed on. For the same reason, the address of a package mirror loses any user
// name and password.
func Ambient(environ []string) []string {
	ambient := make([]string, 0, len(environ))
	for _, entry := range environ {
		written, value, _ := strings.Cut(entry, "=")
		switch name := system.VariableName(written); {
		case isMirror(name):
			ambient = append(ambient, written+"="+withoutUserInfo(value))
		case system.IsAccountVariable(name), isNetwork(name), isDesktop(name), isContainers(name), isToolchain(name):
			ambient = append(ambient, entry)
		}
	}
	return ambient
}

// The lists below name variables one by one. Most tools keep their tokens under
// the same prefix as their settings.

func isNetwork(name string) bool {
	switch name {
	case "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"http_proxy", "https_proxy", "all_proxy", "no_proxy", "NODE_USE_ENV_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA",
		"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "NIX_SSL_CERT_FILE",
		"DENO_CERT", "DENO_TLS_CA_STORE", "PIP_CERT", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "PRIME_MCP_CA_FILE":
		return true
	}
	return false
}

func isDesktop(name string) bool {
	switch name {
	case "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS",
		"DESKTOP_SESSION", "PULSE_SERVER", "WSL_DISTRO_NAME", "WSL_INTEROP", "__CF_USER_TEXT_ENCODING",
		"CHROME_PATH", "CHROME_BIN", "PUPPETEER_EXECUTABLE_PATH", "PUPPETEER_CACHE_DIR", "PLAYWRIGHT_BROWSERS_PATH":
		return true
	}
	return strings.HasPrefix(name, "XDG_") && isXDGSetting(name)
}

// isXDGSetting leaves out XDG's tokens, and the numbers that differ between two
// terminals, whose servers could then not be shared.
func isXDGSetting(name string) bool {
	switch name[strings.LastIndexByte(name, '_')+1:] {
	case "HOME", "DIR", "DIRS", "DESKTOP", "TYPE", "PREFIX":
		return true
	}
	return false
}

func isContainers(name string) bool {
	switch name {
	case "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS", "DOCKER_TLS_VERIFY",
		"DOCKER_API_VERSION", "DOCKER_DEFAULT_PLATFORM", "CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINERS_CONF",
		"CONTAINERD_ADDRESS", "CONTAINERD_NAMESPACE", "COLIMA_HOME", "LIMA_HOME", "KUBECONFIG":
		return true
	}
	return false
}

// isToolchain reports whether a variable says where a language, its version
// manager or its package manager keeps things.
func isToolchain(name string) bool {
	switch name {
	case "NVM_DIR", "NVM_BIN", "FNM_DIR", "N_PREFIX", "NODENV_ROOT", "NODENV_VERSION", "VOLTA_HOME",
		"PNPM_HOME", "COREPACK_HOME", "YARN_CACHE_FOLDER", "BUN_INSTALL", "BUN_INSTALL_CACHE_DIR", "DENO_DIR",
		"VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_EXE", "MAMBA_ROOT_PREFIX", "PYENV_ROOT", "PYENV_VERSION",
		"PYTHONUSERBASE", "PYTHONUTF8", "PIPX_HOME", "PIPX_BIN_DIR", "PIP_CONFIG_FILE", "PIP_CACHE_DIR", "PIP_TRUSTED_HOST", "PIP_NO_INDEX",
		"UV_CACHE_DIR", "UV_CONFIG_FILE", "UV_TOOL_DIR", "UV_TOOL_BIN_DIR", "UV_PYTHON", "UV_PYTHON_INSTALL_DIR",
		"UV_PYTHON_PREFERENCE", "UV_PYTHON_DOWNLOADS", "UV_INDEX_STRATEGY", "UV_INSECURE_HOST", "UV_KEYRING_PROVIDER",
		"UV_OFFLINE", "UV_HTTP_TIMEOUT", "UV_LINK_MODE",
		"GOROOT", "GOPATH", "GOBIN", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "GOPRIVATE", "GONOPROXY", "GONOSUMDB",
		"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN",
		"JAVA_HOME", "MAVEN_HOME", "GRADLE_USER_HOME", "SDKMAN_DIR", "DOTNET_ROOT", "NUGET_PACKAGES",
		"GEM_HOME", "GEM_PATH", "RBENV_ROOT", "RBENV_VERSION", "COMPOSER_HOME",
		"ASDF_DIR", "ASDF_DATA_DIR", "ASDF_CONFIG_FILE", "MISE_DATA_DIR", "MISE_CONFIG_DIR", "MISE_CACHE_DIR", "PROTO_HOME",
		"HOMEBREW_PREFIX", "NIX_PATH", "NIX_PROFILES", "NIX_LD", "NIX_LD_LIBRARY_PATH", "LD_LIBRARY_PATH",
		"DEVELOPER_DIR", "SDKROOT", "ANDROID_HOME", "ANDROID_SDK_ROOT", "CUDA_HOME", "CUDA_VISIBLE_DEVICES", "HF_HOME":
		return true
	}
	switch npmSetting(name) {
	case "prefix", "cache", "userconfig", "globalconfig", "cafile", "noproxy", "strict_ssl", "offline", "prefer_offline":
		return true
	}
	return strings.HasPrefix(name, "ASDF_") && strings.HasSuffix(name, "_VERSION")
}

// isMirror reports whether a variable holds addresses that packages come from.
func isMirror(name string) bool {
	switch name {
	case "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "BUN_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY", "JSR_URL",
		"NVM_NODEJS_ORG_MIRROR", "PLAYWRIGHT_DOWNLOAD_HOST", "PUPPETEER_DOWNLOAD_BASE_URL",
		"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS",
		"UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_PYTHON_INSTALL_MIRROR",
		"GOPROXY", "GOSUMDB", "RUSTUP_DIST_SERVER", "HF_ENDPOINT":
		return true
	}
	setting := npmSetting(name)
	scoped := strings.HasPrefix(setting, "@") && strings.HasSuffix(setting, ":registry")
	return scoped || slices.Contains([]string{"registry", "proxy", "https_proxy"}, setting)
}

// npmSetting returns the npm setting that a variable holds, or "". npm reads
// these names in any case.
func npmSetting(name string) string {
	const prefix = "npm_config_"
	if len(name) < len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
		return ""
	}
	return strings.ToLower(name[len(prefix):])
}

// withoutUserInfo removes the "user:password@" from each URL in a list.
func withoutUserInfo(urls string) string {
	parts := strings.SplitAfter(urls, "://")
	for i := 1; i < len(parts); i++ {
		authority, _, _ := strings.Cut(parts[i], "/")
		parts[i] = parts[i][strings.LastIndexByte(authority, '@')+1:]
	}
	return strings.Join(parts, "")
}
