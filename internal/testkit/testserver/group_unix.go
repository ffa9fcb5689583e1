//go:build unix

package testserver

import "syscall"

func processGroup() int { return syscall.Getpgrp() }
