package plugintest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// handshake has passed if there is a process to hand it.
func (*checker) handshake(context.Context, *launch.Process) (string, error) {
	return fmt.Sprintf("speaks version %d of the plugin protocol", sdk.ProtocolVersion), nil
}

func (c *checker) selfDescription(ctx context.Context, p *launch.Process) (seen string, err error) {
	if c.info, err = c.describe(ctx, p); err != nil {
		return "", err
	}
	if err := launch.ValidateIdentity(c.info); err != nil {
		return "", err
	}
	if c.info.Version == "" {
		return "", errors.New("it gives no version")
	}
	seen = fmt.Sprintf("%s plugin %s, version %s", c.info.Kind, c.info.Name, c.info.Version)
	if c.info.Login {
		seen += ", with a login"
	}
	if len(c.info.Variables) > 0 {
		seen += "; reads " + strings.Join(c.info.Variables, ", ")
	}
	return seen, nil
}

func (c *checker) optionSchema(context.Context, *launch.Process) (string, error) {
	if err := launch.ValidateSchema(c.info); err != nil {
		return "", err
	}
	schema := gjson.ParseBytes(c.info.Options)
	if kind := schema.Get("type"); kind.Exists() && kind.Str != "object" {
		return "", fmt.Errorf("options are an object, but the schema's type is %s", kind.Raw)
	}
	if err := checkSecrets(schema, "#"); err != nil {
		return "", err
	}
	if names := slices.Sorted(maps.Keys(c.properties())); len(names) > 0 {
		return "takes " + strings.Join(names, ", "), nil
	}
	return "names no options", nil
}

func (c *checker) properties() map[string]gjson.Result {
	return gjson.GetBytes(c.info.Options, "properties").Map()
}

// checkSecrets finds an x-secret that the host would not honour, with the result
// that a user could save a secret in the settings.
func checkSecrets(schema gjson.Result, path string) error {
	if schema.Get("x-secret").Bool() && schema.Get("type").Str != "string" {
		return fmt.Errorf("%s is marked x-secret, so it holds a variable's name and its type must be string", path)
	}
	var errs []error
	for keyword, value := range schema.ForEach {
		inner := path + "/" + keyword.Str
		switch {
		case keyword.Str == "properties":
			for name, property := range value.ForEach {
				errs = append(errs, checkSecrets(property, inner+"/"+name.Str))
			}
		case (keyword.Str == "items" || keyword.Str == "additionalProperties") && value.IsObject():
			errs = append(errs, checkSecrets(value, inner))
		case value.Get(`@dig:x-secret|#`).Int() > 0:
			errs = append(errs, fmt.Errorf("%s holds an x-secret, but the host looks only under properties, additionalProperties and items", inner))
		}
	}
	return errors.Join(errs...)
}
