// Package soak repeats the scenarios beside a CPU hog, to find flakes and leaks.
// `make soak` runs it.
package soak
