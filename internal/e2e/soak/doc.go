// Package soak checks prime's promises under a long and shared life.
//
// Callers with different environments share one agent directory, through
// bridges, a session, serve and the Go API. Meanwhile processes are killed and
// suspended, tokens rotate, servers come and go, and a stand-in for Prime Agent
// locks and refreshes the same files. A short run is part of the tests, and
// "make soak" is the long one.
//
// The seed fixes each call, and the order of the faults. What a fault hits
// still depends on timing.
package soak
