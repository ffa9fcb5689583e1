package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	embeddedURL = pattern(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"]+`)
	jsonMember  = pattern(`"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)
	shellWord   = pattern(`(?:"[^"]*"|'[^']*'|\S)+`)
	// knownToken matches the formats whose issuers give them a prefix.
	knownToken = pattern(`(?:^|[^\w-])(` +
		`(?:gh[pousr]|github_pat|lin_api|lin_oauth|ntn|sbp|[sr]k_live|[sr]k_test)_\w{16,}` +
		`|(?:hf|npm|secret)_[A-Za-z0-9]{30,}` +
		`|(?:glpat|xox[abeprs]|xapp)-[\w-]{16,}` +
		`|sk-(?:[\w-]*-)?\w{20,}[\w-]*` +
		`|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}` +
		`|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)
	// harmless matches what may follow a credential-like name without being one.
	harmless = pattern(`^(?:` +
		`(?i:true|false|yes|no|on|off|[01]|enabled|disabled|required|auto|none|null|oauth2?|basic|bearer)` +
		`|(?:\w+ )?(?:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$\{[^}]+\})` + // a variable
		`|(?:~|\.\.?|\$\w+|\$\{\w+\})/.*|/(?:[a-z._-]+|Users|Volumes|Library)(?:/.*)?|[A-Za-z]:\\.*` + // a path
		`|[\w./-]+\.(?:json|pem|key|txt|ya?ml|toml|env|[cm]?js|py)` + // a file
		`|@[a-z0-9-]+/[\w.@-]+|[a-z0-9-]+(?:@|==)(?:latest|\d+\.\d[\w.-]*)` + // a package
		`|latest|v?\d+(?:\.\d+){1,2}` + // a version
		`)$`)
)

// InArgs returns the parts of a command line that look like secrets, each
// once and as it is written there.
func InArgs(args []string) []string {
	var found findings
	found.scanArgs(args)
	return found.secrets
}

func (f *findings) scanArgs(args []string) {
	f.scanFlags(args)
	for i, arg := range args {
		if i > 0 && slices.Contains([]string{"-c", "-lc", "-ic"}, args[i-1]) {
			f.scanArgs(shellWords(arg))
		} else {
			f.scanAssignment(arg)
		}
		f.scanText(arg)
	}
}

// InURL returns the parts of a URL that look like secrets, each once and as it
// is written there. The URL need not be valid.
func InURL(rawURL string) []string {
	var found findings
	found.scanURL(rawURL)
	found.scanTokens(rawURL)
	return found.secrets
}

// findings collects secrets, each once.
type findings struct {
	secrets []string
	// public is set while scanning text in which a random string is only an identifier.
	public bool
}

func (f *findings) add(secret string) {
	if secret != "" && !slices.Contains(f.secrets, secret) {
		f.secrets = append(f.secrets, secret)
	}
}

// addValue adds what was given under a credential-like name.
func (f *findings) addValue(value string) {
	value = strings.Trim(value, " \t\"'")
	if !harmless().MatchString(value) {
		f.add(value)
	}
}

// shellWords splits a script at its spaces, and keeps each word as it is written.
func shellWords(script string) []string {
	words := shellWord().FindAllString(script, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	return words
}

// scanText finds the secrets that may sit anywhere in an argument.
// Most text has none, and the cheap checks spare it the cost of compiling a pattern.
func (f *findings) scanText(arg string) {
	if strings.Contains(arg, `"`) {
		for _, member := range jsonMember().FindAllStringSubmatch(arg, -1) {
			if IsName(member[1]) {
				f.addValue(member[2])
			}
		}
	}
	if strings.Contains(arg, "://") {
		for _, address := range embeddedURL().FindAllString(arg, -1) {
			f.scanURL(strings.TrimRight(address, "'"))
		}
	}
	f.scanTokens(arg)
}

// scanAssignment handles NAME=value and "Name: value", also nested as in
// --env=NAME=value.
func (f *findings) scanAssignment(arg string) {
	for {
		end := strings.IndexFunc(arg, func(r rune) bool { return !isWordRune(r) && r != '-' && r != '.' })
		if end <= 0 || arg[end] != '=' && arg[end] != ':' || strings.HasPrefix(arg[end:], "://") {
			return
		}
		if IsName(arg[:end]) {
			f.addValue(arg[end+1:])
			return
		}
		arg = arg[end+1:]
	}
}

func (f *findings) scanTokens(text string) {
	const shortestToken = 20
	if len(text) < shortestToken {
		return
	}
	for _, match := range knownToken().FindAllStringSubmatch(text, -1) {
		f.add(match[1])
	}
}

// scanURL cuts the URL up by hand, because url.Parse refuses some that hold a
// password and does not keep the spelling of others.
func (f *findings) scanURL(rawURL string) {
	address := rawURL
	if scheme, rest, ok := strings.Cut(rawURL, "://"); ok && !strings.ContainsAny(scheme, "?#") {
		address = rest
	}
	user, password, address := cutUserInfo(address)
	if looksRandom(user) {
		f.add(user)
	}
	f.addValue(password)

	var parameters string
	if i := strings.IndexAny(address, "?#"); i >= 0 {
		address, parameters = address[:i], address[i+1:]
	}
	_, path, _ := strings.Cut(address, "/")
	for segment := range strings.SplitSeq(path, "/") {
		if !f.public && looksRandom(segment) {
			f.add(segment)
		}
	}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return strings.ContainsRune("&;?#", r) }) {
		name, value, _ := strings.Cut(parameter, "=")
		if decoded, err := url.QueryUnescape(name); err == nil {
			name = decoded
		}
		if IsName(name) {
			f.addValue(value)
		}
		// A parameter may be another URL, escaped as a whole.
		decoded, _ := url.PathUnescape(value)
		if _, inner, isURL := strings.Cut(decoded, "://"); isURL {
			_, password, _ := cutUserInfo(inner)
			f.addValue(password)
		}
	}
}

// cutUserInfo takes user:password@ off the front of an address.
func cutUserInfo(address string) (user, password, rest string) {
	authority := address
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		authority = address[:end]
	}
	at := strings.LastIndexByte(authority, '@')
	// What follows a colon may be no port, but a password with an unescaped / ? or #.
	_, port, _ := strings.Cut(authority, ":")
	if at < 0 && strings.Trim(port, "0123456789") != "" && !strings.ContainsAny(authority, "[,;") {
		at = strings.LastIndexByte(address, '@')
	}
	if at < 0 {
		return "", "", address
	}
	user, password, _ = strings.Cut(address[:at], ":")
	return user, password, address[at+1:]
}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
}
