// Package plugins writes, checks, installs and breaks third-party plugins
// through the prime binary. It holds only tests.
package plugins
