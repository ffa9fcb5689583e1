// Package system does all that differs between operating systems: locks, atomic
// writes, private files and sockets, process trees, command lookup, signals and
// the terminal. No other package makes a system call of its own.
//
// Portable logic is in the plain files. To add a system, write what the files
// that end in _windows.go hold.
package system
