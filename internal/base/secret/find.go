package secret

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tidwall/gjson"
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	embeddedURL = pattern(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"]+`)
	jsonMember  = pattern(`"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)
	variable    = pattern(`\$\{\w+\}`)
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

// CredentialsInArgs is [InArgs] without the guesses by shape, as [Credentials] is.
func CredentialsInArgs(args []string) []string {
	found := findings{namedOnly: true}
	found.scanArgs(args)
	return found.secrets
}

func (f *findings) scanArgs(args []string) {
	f.scanFlags(args)
	f.scanLogin(args)
	for i, arg := range args {
		switch {
		case isJSON(arg):
			f.scanJSON("", gjson.Parse(arg), 0)
			f.public = false
		case i > 0 && slices.Contains([]string{"-c", "-lc", "-ic"}, args[i-1]) && strings.Contains(arg, " "):
			f.scanArgs(shellWords(arg))
		case i > 0 && strings.EqualFold(args[i-1], "/c") && strings.Contains(arg, " "):
			f.scanCmdLine(arg)
		case strings.HasPrefix(arg, "/") && !strings.Contains(arg, ":/") && f.scanAssignment(arg[1:]):
			// A switch such as /password:text, and not a container's /secrets:/run.
		case !f.scanAssignment(arg):
			f.scanConnection(arg)
		}
		f.scanText(arg)
	}
}

// cmdCommand matches one of the commands in a line for cmd.exe.
var cmdCommand = pattern(`(?:"[^"]*"|\^.|[^&|])+`)

// scanCmdLine handles a line for cmd.exe, where the value of a "set" runs to the end of its command.
func (f *findings) scanCmdLine(line string) {
	for _, command := range cmdCommand().FindAllString(line, -1) {
		if verb, rest, _ := strings.Cut(strings.TrimSpace(command), " "); strings.EqualFold(verb, "set") {
			f.scanArgs([]string{strings.Trim(rest, `" `)})
		} else {
			f.scanArgs(shellWords(command))
		}
	}
}

// oracleLogin matches user/password@host:port. With no port it may be a repository and its tag.
var oracleLogin = pattern(`^\w+/([^\s/]+)@(?://)?[\w.-]+:\d+(?:[/:]|$)`)

// scanConnection handles an argument that is a connection string, or a whole command line.
func (f *findings) scanConnection(arg string) {
	address := arg
	if name, value, ok := strings.Cut(arg, "="); ok && !strings.ContainsAny(name, ":/ ") {
		address = value
	}
	f.scanUserInfo(address)
	if strings.Contains(address, "@") {
		if match := oracleLogin().FindStringSubmatch(address); match != nil {
			f.addValue(match[1])
		}
	}
	if isPlainURL := strings.Contains(arg, "://") && !strings.ContainsAny(arg, "; "); !isPlainURL {
		f.scanPairs(arg)
	}
	if strings.Contains(arg, " ") {
		f.scanFlags(shellWords(arg))
		f.scanLogin(shellWords(arg))
	}
}

// scanLogin handles curl's "--user name:password", and the -p that follows a
// user's name for mysql, mongosh and sqlcmd.
func (f *findings) scanLogin(words []string) {
	hasUser := false
	for i, word := range words {
		flag, value, attached := strings.Cut(word, "=")
		if !attached && i+1 < len(words) {
			value = words[i+1]
		}
		user, password, hasPassword := strings.Cut(value, ":")
		switch {
		case slices.Contains([]string{"-u", "-U", "--user", "--username", "--proxy-user", "--login"}, flag):
			// In a container it is a user and a group, and for python -u is followed by a script.
			isGroup := (isPort(user) && isPort(password)) || slices.Contains([]string{"node", "nobody", "nogroup", "www-data"}, password)
			if hasPassword && !isGroup && !strings.HasPrefix(password, "//") && !strings.HasPrefix(password, "$(") {
				f.addValue(password)
			}
			hasUser = !hasPassword && IsVariableName(user)
		case !hasUser:
		case word == "-p" || word == "-P":
			if !isPort(value) && !strings.HasPrefix(value, "-") {
				f.addValue(value)
			}
		case strings.HasPrefix(word, "-p") && !isPort(word[2:]) && !strings.HasPrefix(word, "-port"):
			f.addValue(word[2:])
		}
	}
}

// isPort also matches a container's mapping, such as 127.0.0.1:80:8080.
func isPort(text string) bool {
	const digits = 5
	return strings.Trim(text, "0123456789.:") == "" && (len(text) <= digits || strings.Contains(text, ":"))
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
	// namedOnly is set to find only what a name, a place or an issuer's prefix gives away.
	namedOnly bool
}

// guessesShape reports whether a string counts as a secret just for looking random.
func (f *findings) guessesShape() bool { return !f.public && !f.namedOnly }

// addNamed adds value if its name suggests a credential, and reports whether it does.
func (f *findings) addNamed(name, value string) bool {
	if !IsName(name) {
		return false
	}
	// What follows --key or --auth is as often a column or a method.
	if !f.namedOnly || !isVagueName(name) || !isWordy(value) {
		f.addValue(value)
	}
	return true
}

func (f *findings) add(secret string) {
	if secret != "" && !slices.Contains(f.secrets, secret) {
		f.secrets = append(f.secrets, secret)
	}
}

// addValue adds what was given under a credential-like name.
func (f *findings) addValue(value string) {
	value = strings.Trim(value, " \t\"'")
	onlyVariables := strings.Contains(value, "${") && !strings.ContainsFunc(variable().ReplaceAllString(value, ""), isWordRune)
	if !onlyVariables && !harmless().MatchString(value) {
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
			f.addNamed(member[1], member[2])
		}
	}
	if strings.Contains(arg, "://") {
		for _, address := range embeddedURL().FindAllString(arg, -1) {
			f.scanURL(strings.TrimRight(address, "'"))
		}
	}
	f.scanTokens(arg)
}

// nextPair matches where a connection string goes on to its next name=value.
var nextPair = pattern(`[;\s]\s*\w[\w ]*=`)

// scanAssignment handles NAME=value and "Name: value", also nested as in
// --env=NAME=value. It reports whether the rest of arg was such a value.
func (f *findings) scanAssignment(arg string) bool {
	for {
		end := strings.IndexFunc(arg, func(r rune) bool { return !isWordRune(r) && r != '-' && r != '.' })
		if end <= 0 || !strings.ContainsRune("=:", rune(arg[end])) || strings.HasPrefix(arg[end:], "://") {
			return false
		}
		name, rest := arg[:end], arg[end+1:]
		// Password=a;Server=b is a list, but all of --password=a;b=c is the password.
		if arg[end] == '=' && IsName(name) && !strings.ContainsAny(name, "-_") && nextPair().MatchString(rest) {
			return false
		}
		if f.addNamed(name, rest) {
			return true
		}
		arg = rest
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
		if f.guessesShape() && looksRandom(segment) {
			f.add(segment)
		}
		if _, own, ok := strings.Cut(segment, ";"); ok { // A segment may have parameters: RFC 3986, section 3.3.
			parameters += "&" + own
		}
	}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return strings.ContainsRune("&;?#", r) }) {
		name, value, _ := strings.Cut(parameter, "=")
		if decoded, err := url.QueryUnescape(name); err == nil {
			name = decoded
		}
		if strings.EqualFold(name, "pwd") { // As in a connection string.
			name = "password"
		}
		if !f.addNamed(name, value) {
			f.scanJSONParameter(value)
		}
		// A parameter may be another URL, escaped as a whole.
		decoded, _ := url.PathUnescape(value)
		if _, inner, isURL := strings.Cut(decoded, "://"); isURL {
			_, password, _ := cutUserInfo(inner)
			f.addValue(password)
		}
	}
}

// scanJSONParameter handles settings that a URL carries as JSON, escaped or in base64.
func (f *findings) scanJSONParameter(written string) {
	text, _ := url.QueryUnescape(written)
	if strings.HasPrefix(text, "ey") { // So begins an object in base64.
		standard := strings.NewReplacer("-", "+", " ", "+", "_", "/", "=", "").Replace(text)
		decoded, _ := base64.RawStdEncoding.DecodeString(standard)
		text = string(decoded)
	}
	if !isJSON(text) {
		return
	}
	for _, secret := range Credentials("", text) {
		if !strings.Contains(written, secret) {
			secret = written
		}
		f.add(secret)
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
