package operating

import (
	"testing"

	"github.com/cronha/cronha/test/harness"
)

func TestSitePromotedFromAnyMachineOutranksPriority(t *testing.T) {
	f, _ := startFleet(t, lease)
	f.Promotes = true
	a, _ := f.Primary("a", "CRONHA_PRIORITY=10")
	b, elector := f.Standby("b")
	laptop := f.Site("laptop")

	laptop.Cronha("promote", "b").ExpectSilent(t, 0)
	b.Cronha("check").Expect(t, 0)
	b.AwaitPrimary()
	harness.Eventually(t, "a has lowered its flag", func() bool { return !a.HasFlag() })
	if status := laptop.Status(); laptop.HasFlag() || !status.Primary.Promoted {
		t.Errorf("want b promoted and no flag on the laptop, got %+v and flag %v", status.Primary, laptop.HasFlag())
	}
	expectSteady(f, b, 2)

	// A promotion ends with its term.
	elector.Stop()
	a.AwaitPrimary()
	b.Join()
	expectSteady(f, a, 0.5)
}

func TestSiteThatCannotLeadIsNotPromoted(t *testing.T) {
	f, _ := startFleet(t, lease)
	a, _ := f.Primary("a")
	_, stopped := f.Standby("stopped")
	stopped.Stop()
	f.Standby("resting")
	f.Standby("sick", "CRONHA_HEALTH_URL=http://"+harness.FreeAddr(t))
	a.Cronha("drain", "resting").ExpectSilent(t, 0)

	for id, cause := range map[string]string{"mistyped": "elector", "stopped": "elector", "resting": "drained", "sick": "health"} {
		a.Cronha("promote", id).Expect(t, 125, id, cause)
	}
	a.Cronha("check").Expect(t, 0)
	f.ExpectLeaders("a")
}
