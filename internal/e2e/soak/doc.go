// Package soak makes calls from several hosts that share one agent directory,
// while servers, plugins and hosts are killed, tokens rotate and settings
// change. A short run is part of the tests; "make soak" is the long one.
//
// The seed fixes which faults follow each other, and after how many calls. What
// each one hits still depends on timing.
package soak
