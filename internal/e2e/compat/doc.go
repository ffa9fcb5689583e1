// Package compat tests that prime opens what its releases stored.
//
// Each folder in testdata is an agent directory that a release wrote, with what
// that release printed for it. Never edit one: when a format changes, add another.
package compat
