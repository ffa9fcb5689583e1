package argv

import (
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// Switch is a flag that takes no value.
func Switch(name, usage string, aliases ...string) urfave.Flag {
	return &urfave.BoolFlag{Name: name, Usage: usage, Aliases: aliases}
}

// Text is a flag with one value, whose placeholder is in backquotes in usage.
func Text(name, usage string, aliases ...string) urfave.Flag {
	return &urfave.StringFlag{Name: name, Usage: usage, Aliases: aliases}
}

// Number is a flag whose value is a positive whole number.
func Number(name, usage string) urfave.Flag {
	return &urfave.IntFlag{Name: name, Usage: usage}
}

// List is a flag that may be repeated. Each value is kept as it was written.
func List(name, usage string, aliases ...string) urfave.Flag {
	return &urfave.StringSliceFlag{Name: name, Usage: usage, Aliases: aliases, KeepSpace: true}
}

// TakesValue reports whether flag is anything but a switch.
func TakesValue(flag urfave.Flag) bool {
	return flag.(urfave.DocGenerationFlag).TakesValue()
}

// Describe returns the placeholder of a flag's value, if any, and its usage.
func Describe(flag urfave.Flag) (placeholder, usage string) {
	usage = flag.(urfave.DocGenerationFlag).GetUsage()
	if parts := strings.Split(usage, "`"); len(parts) == 3 {
		return parts[1], strings.Join(parts, "")
	}
	if TakesValue(flag) {
		return "VALUE", usage
	}
	return "", usage
}
