// Package shared tests that callers who share a server do not harm each other:
// none gains another's rights, directory or key, and no state is lost unsaid.
package shared
