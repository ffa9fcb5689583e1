package sdk

import (
	"slices"
	"strings"
)

// Ambient returns the entries of environ that every plugin and child process
// gets: what a program needs to run, find its files and reach the network.
// Anything else may be a secret, and has to be named to be passed on.
func Ambient(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !isAmbient(name)
	})
}

func isAmbient(name string) bool {
	switch name {
	case "HOME", "PATH", "TMPDIR", "TEMP", "TMP", "LOGNAME", "SHELL", "TERM", "USER",
		"LANG", "LANGUAGE", "TZ",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
		"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PRIME_MCP_CA_FILE":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}
