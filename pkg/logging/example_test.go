package logging_test

import (
	"fmt"

	"github.com/cronha/cronha/pkg/logging"
)

func Example() {
	var filter logging.Filter
	if err := filter.Set("backup=info,other=debug"); err != nil {
		panic(err)
	}
	level := filter.Level("backup", logging.Warn)

	log := logging.New("backup", level, logging.JSON)
	defer log.Flush()
	log.Debug("opened the archive", logging.String("path", "/data/today.tar"))

	fmt.Println(level == logging.Info)
	// Output: true
}
