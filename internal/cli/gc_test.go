package cli

import "testing"

func TestHeapMayGrowBackToItsPeakAndNoFurther(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		live, peak uint64
		want       int
	}{
		{40 * mib, 40 * mib, 30},
		{32 * mib, 40 * mib, 62},
		{4 * mib, 400 * mib, 100},
		{0, 0, 30},
	} {
		if got := gcPercent(c.live, c.peak); got != c.want {
			t.Errorf("with %d bytes live and a peak of %d the percentage is %d, want %d", c.live, c.peak, got, c.want)
		}
	}
}
