package state

import (
	"context"
	"errors"
)

// Reserve creates the documents that a person's commands write, unless they exist. RBAC cannot limit
// create to some names, so this spares a person the permission to create any ConfigMap.
func Reserve(ctx context.Context, store Store) error {
	for _, name := range []string{freezeName, CommandsName} {
		stored, err := store.Get(ctx, name)
		if err == nil && !stored.Exists() {
			_, err = put(ctx, store, name, document{header: header{Reserved: true}})
		}
		if err != nil && !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return nil
}
