package provider

// PagesOf returns the length of a zone's table of pages, for the tests outside this package.
func (m *Memory) PagesOf(zoneID string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.zones[zoneID].table)
}
