// Package setup tests, through the real binary, how a person gets servers into
// prime: add, set, import, export, stored secrets and shared catalogs.
package setup
