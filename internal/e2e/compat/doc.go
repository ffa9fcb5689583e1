// Package compat tests today's code against released versions of prime.
//
// Each folder in testdata is an agent directory that a release wrote, with what
// that release printed for it. Never edit one: when a format changes, add another.
//
// With the interop build tag, the tests also build release 0.1.0 from git
// history, and try its binary, plugins, Python module and API beside ours.
package compat
