// Package sandbox tests what a sandboxed server can reach, through the real binary.
package sandbox
