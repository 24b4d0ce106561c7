package scope

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// links says what each settled name depends on, and which names depend on each of those things.
type links[T comparable] struct {
	of map[endpoint.Name][]T
	to map[T]nameSet
}

func newLinks[T comparable]() links[T] {
	return links[T]{of: map[endpoint.Name][]T{}, to: map[T]nameSet{}}
}

func (l links[T]) add(name endpoint.Name, things []T) {
	l.of[name] = append(l.of[name], things...)
	for _, thing := range things {
		if l.to[thing] == nil {
			l.to[thing] = nameSet{}
		}
		l.to[thing][name] = true
	}
}

func (l links[T]) forget(name endpoint.Name) {
	for _, thing := range l.of[name] {
		delete(l.to[thing], name)
		if len(l.to[thing]) == 0 {
			delete(l.to, thing)
		}
	}
	delete(l.of, name)
}

// appendDependents appends the names that depend on the thing.
func (l links[T]) appendDependents(names []endpoint.Name, thing T) []endpoint.Name {
	if len(l.to[thing]) == 0 {
		return names
	}
	return slices.AppendSeq(names, maps.Keys(l.to[thing]))
}
