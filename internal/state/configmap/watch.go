package configmap

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

// Watch calls changed if the document exists, and whenever it changes. It returns nil when ctx or
// the connection ends, and an error if the watch could not begin. It needs watch on that one ConfigMap.
func (s *Store) Watch(ctx context.Context, name string, changed func()) error {
	byName := fields.OneTermEqualSelector("metadata.name", s.objectName(name))
	watcher, err := s.request("GET").Param("watch", "true").Param("fieldSelector", byName.String()).Watch(ctx)
	if err != nil {
		return fmt.Errorf("watch %s: %w", s.Describe(name), err)
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			break
		}
		changed()
	}
	return nil
}
