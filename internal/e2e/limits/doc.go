// Package limits tries each documented limit from both sides, through the real
// binary, with the memory of every process capped.
package limits
