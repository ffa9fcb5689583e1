// Package windows tests what differs on Windows, through the real binary. It
// needs Node and Python in PATH. "make wine" runs it under Wine.
package windows
