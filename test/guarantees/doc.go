// Package guarantees holds cronha to its promises, from outside: the built
// binaries against real Redis and Sentinel, under the faults that each promise
// names. Beyond what it asserts itself, every test fails on two primaries at
// once, on jobs that overlap, and on a fencing token that does not grow.
package guarantees
