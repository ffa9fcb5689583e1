package system

import "os"

// BecomeRelay changes nothing on Windows, where a read of standard input always holds a thread.
func BecomeRelay() (input *os.File, restore func()) { return os.Stdin, func() {} }
