// Package interop tests prime against other people's programs.
//
// The tests carry the build tag interop. They need Node 24 and the packages
// pinned in this folder:
//
//	npm ci --ignore-scripts
//	go test -tags interop .
package interop
