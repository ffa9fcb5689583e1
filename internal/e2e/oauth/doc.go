// Package oauth tests signing in as a user meets it: through the prime
// binary, against the provider in package testidp.
package oauth
