package kube

import (
	"hash/maphash"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// stamp is the hash of an object's name and the hash of one of its versions.
type stamp struct{ object, version uint64 }

func stampOf(seed maphash.Seed, v objectVersion) stamp {
	return stamp{object: maphash.Comparable(seed, Key{v.Namespace, v.Name}), version: maphash.Comparable(seed, v)}
}

// ledger records which version of each object the store has seen, including the objects that it did not keep.
type ledger struct {
	versions map[uint64]uint64
	// sum is the sum of the versions. Two collections with one sum hold the same objects.
	sum uint64
	// history collects each value of sum during an audit, and is nil at other times.
	history map[uint64]bool
}

// replace takes over the versions of another ledger, which must not be used again.
func (l *ledger) replace(other ledger) {
	l.versions = other.versions
	l.sum = other.sum
	l.note()
}

func (l *ledger) put(s stamp) {
	l.sum += s.version - l.versions[s.object]
	l.versions[s.object] = s.version
	l.note()
}

func (l *ledger) remove(s stamp) {
	l.sum -= l.versions[s.object]
	delete(l.versions, s.object)
	l.note()
}

func (l *ledger) note() {
	if l.history != nil {
		l.history[l.sum] = true
	}
}

// revisionOf returns an object's resource version as a number, or 0 if it is not one.
func revisionOf(o metav1.Object) uint64 {
	revision, err := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
	if err != nil {
		return 0
	}
	return revision
}

// reached reports that one resource version is at or after another. Both it and [precedes] are
// false for versions that are not numbers, which an aggregated API server may use.
func reached(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order >= 0
}

func precedes(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order < 0
}
