// Package restarter tests the built restarter from outside, as PID 1 and not.
//
// The flag -qemu runs the arm64 build under that emulator; pass -skip Native with
// it. The flags -soak and -seed size and repeat the soak.
package restarter
