// Package version tells which build is running.
package version

import "runtime/debug"

// release is set by the linker in packaged builds.
var release string

// String returns the version given to the linker or, as after "go install",
// the module's own.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
