package monitor

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
)

// exposition writes Prometheus's text format. Prometheus's own encoder would
// link protobuf into every call of cronha, and take the image past 16 MB.
// Errors are left to the writer, which keeps the first for Flush.
type exposition struct {
	*bufio.Writer
	name string
}

type metricType string

const (
	gauge   metricType = "gauge"
	counter metricType = "counter"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// family begins the samples of a metric.
func (e *exposition) family(name string, kind metricType, help string) *exposition {
	e.name = name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
	return e
}

func (e *exposition) sample(labels string, value float64) {
	line := append(e.AvailableBuffer(), e.name...)
	if labels != "" {
		line = append(append(append(line, '{'), labels...), '}')
	}
	_, _ = e.Write(append(strconv.AppendFloat(append(line, ' '), value, 'f', -1, 64), '\n'))
}
