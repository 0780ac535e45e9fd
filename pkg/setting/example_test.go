package setting_test

import (
	"fmt"
	"os"

	"github.com/cronha/cronha/pkg/setting"
)

func ExampleFromEnvironment() {
	_ = os.Setenv("BACKUP_TIMEOUT_SEC", "1m30s")
	defer os.Unsetenv("BACKUP_TIMEOUT_SEC")

	settings := struct {
		TimeoutSec setting.Seconds `envconfig:"BACKUP_TIMEOUT_SEC"`
		StopSignal setting.Signal  `envconfig:"BACKUP_STOP_SIGNAL"`
	}{StopSignal: 15}
	err := setting.FromEnvironment(&settings)
	fmt.Println(settings.TimeoutSec, settings.StopSignal, err)
	// Output: 90 TERM <nil>
}
