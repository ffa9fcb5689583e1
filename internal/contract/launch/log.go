package launch

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	maxLogLine        = 8 << 10
	maxLinesPerSecond = 500
)

// pluginLog takes all that a plugin prints. It keeps the end for errors, and
// passes a bounded amount on to the host's log.
type pluginLog struct {
	logger hclog.Logger
	redact func(string) string
	tail   system.Tail

	mu      sync.Mutex
	line    []byte
	second  time.Time
	printed int
}

func newPluginLog(config Config) *pluginLog {
	l := &pluginLog{logger: config.Logger.Named(config.Name), redact: config.Redact}
	if l.redact == nil {
		l.redact = func(s string) string { return s }
	}
	return l
}

func (l *pluginLog) level() string {
	if !l.logger.IsError() {
		return hclog.Off.String()
	}
	return l.logger.GetLevel().String()
}

func (l *pluginLog) Write(p []byte) (int, error) {
	_, _ = l.tail.Write(p)
	if !l.logger.IsError() {
		return len(p), nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(p) {
		if len(l.line) <= maxLogLine {
			l.line = append(l.line, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			l.emit(strings.TrimSpace(string(l.line)))
			l.line = l.line[:0]
		}
	}
	return len(p), nil
}

func (l *pluginLog) emit(line string) {
	if now := time.Now(); now.Sub(l.second) > time.Second {
		l.second, l.printed = now, 0
	}
	l.printed++
	switch {
	case l.printed > maxLinesPerSecond:
	case l.printed == maxLinesPerSecond:
		l.logger.Warn("the plugin logs too much; dropping lines")
	case len(line) > maxLogLine:
		// Cutting it could leave half a secret for redaction to miss.
		l.logger.Debug("dropped a long line")
	case !gjson.Valid(line) || !gjson.Get(line, `\@level`).Exists():
		l.logger.Debug("output", "line", l.redact(line))
	default:
		record := gjson.Parse(line)
		var args []any
		for key, value := range record.ForEach {
			if !strings.HasPrefix(key.Str, "@") {
				args = append(args, key.Str, l.redact(value.String()))
			}
		}
		l.logger.Log(hclog.LevelFromString(record.Get(`\@level`).Str), l.redact(record.Get(`\@message`).Str), args...)
	}
}
