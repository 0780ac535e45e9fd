package docs

import (
	"os"
	"testing"

	"github.com/cronha/cronha/test/harness"
)

// binariesVariable is set only for a copy of this test that runs inside
// namespaces. It names the folder of the binaries that the first copy built.
const binariesVariable = "TEST_DOCS_BINARIES"

func TestMain(m *testing.M) {
	if os.Getenv(binariesVariable) != "" {
		os.Exit(m.Run())
	}
	harness.Main(m, "./cmd/cronha", "./cmd/restarter")
}
