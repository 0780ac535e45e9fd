package chart

import (
	"path/filepath"
	"testing"
)

func TestAlerts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rules, cases := filepath.Join(dir, "rules.yaml"), filepath.Join(dir, "alerts.yaml")
	write(t, rules, render(t, read(t, "testdata", "monitored.yaml")).get(t, "PrometheusRule/cronha").at("spec").String())
	write(t, cases, read(t, "testdata", "alerts.yaml"))
	for _, args := range [][]string{{"check", "rules", rules}, {"test", "rules", cases}} {
		if out, messages, err := tool(t, "promtool", args...); err != nil {
			t.Errorf("promtool %s: %v\n%s%s", args[0], err, out, messages)
		}
	}
}

// The alerts select by the label "job", which Prometheus takes from the Service's name.
func TestServiceMonitorFindsTheElectors(t *testing.T) {
	t.Parallel()
	all := render(t, read(t, "testdata", "monitored.yaml"))
	monitor, service := all.get(t, "ServiceMonitor/cronha"), all.get(t, "Service/cronha")
	monitor.expect(t, "metadata.labels.release", "prometheus")
	monitor.expect(t, "spec.endpoints.0.port", service.at("spec.ports.0.name").text())
	selector := decode[map[string]string](t, monitor.at("spec.selector.matchLabels").String())
	if len(selector) == 0 {
		t.Error("the ServiceMonitor selects every Service")
	}
	for label, want := range selector {
		if got := service.at("metadata.labels").child(label).text(); got != want {
			t.Errorf("the Service's %s is %q, want %q", label, got, want)
		}
	}
}
