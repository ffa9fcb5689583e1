package catalog

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	letters   = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

// consistsOf reports whether s has at least one character, all from alphabet.
func consistsOf(s, alphabet string) bool {
	return s != "" && strings.Trim(s, alphabet) == ""
}

// A slot is the place of a placeholder: its option and the text on each side.
type slot struct{ option, before, after string }

// fit returns value in the form that the slot needs, or says why it would
// change more than its own part of a URL or command line.
func (s slot) fit(value string) (string, error) {
	_, afterScheme, inURL := strings.Cut(s.before, "://")
	switch {
	case s.option == "url" && s.before == "" && s.after == "":
		if _, err := parseEndpoint(value); err != nil {
			return "", fmt.Errorf("is a URL, which %w", err)
		}
	case s.option == "args" && s.before == "" && strings.HasPrefix(value, "-"):
		return "", errors.New(`must not start with "-", which the command would read as an option`)
	case !inURL:
	case strings.ContainsAny(afterScheme, "?#"):
		return url.QueryEscape(value), nil
	case strings.Contains(afterScheme, "/"):
		if strings.ContainsAny(value, `/\`) || consistsOf(value, ".") {
			return "", errors.New("must be one segment of a URL's path, without slashes")
		}
		return url.PathEscape(value), nil
	case afterScheme == "" && (s.after == "" || s.after[0] == '/' || s.after[0] == '?'):
		return fitHost(value)
	case strings.HasSuffix(afterScheme, ":"):
		if !isPort(value) {
			return "", errors.New("must be a port number")
		}
	case afterScheme == "" && s.after[0] == ':':
		if !isHostName(value) {
			return "", errors.New("must be a host name such as mcp.example.com")
		}
	case !consistsOf(value, letters+digits+"-_"):
		return "", errors.New("is one part of a host name, so it takes only letters, digits and hyphens")
	}
	return value, nil
}

// fitHost also takes a host as it is copied from a browser's address bar.
func fitHost(value string) (string, error) {
	value = strings.TrimSuffix(strings.TrimPrefix(value, "https://"), "/")
	name, port, hasPort := strings.Cut(value, ":")
	if !isHostName(name) || (hasPort && !isPort(port)) {
		return "", errors.New("must be a host name such as mcp.example.com, without a path")
	}
	return strings.ToLower(value), nil
}

func isHostName(s string) bool {
	for label := range strings.SplitSeq(s, ".") {
		if !consistsOf(label, letters+digits+"-_") {
			return false
		}
	}
	return true
}

func isPort(s string) bool {
	port, err := strconv.ParseUint(s, 10, 16)
	return err == nil && port > 0
}
