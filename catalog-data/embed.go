// Package catalogdata holds the bundled service catalog: one JSON file a
// service under services/, in the format that schema.json describes.
package catalogdata

import "embed"

// Services holds services/ID.json for every bundled service.
//
//go:embed services/*.json
var Services embed.FS
