// Package faults tests prime from the outside against bad input, misbehaving
// servers and dying processes.
//
// Most tests run the real binary. Those that need several calls on one live
// connection use package host, with the same binary as its plugins.
package faults
