package provider

import (
	"context"
	"sync"
)

// ListZones lists the zones of every account once, and reads none of them. The [Inventory] has any errors.
func (m *Memory) ListZones(ctx context.Context) {
	var wg sync.WaitGroup
	for _, a := range m.accounts {
		wg.Go(func() { _ = m.listZones(ctx, a) })
	}
	wg.Wait()
}
