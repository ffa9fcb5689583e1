// Package guards tests projects, profiles, approval, review and the call log through the real binary.
package guards
