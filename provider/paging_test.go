package provider_test

import (
	"slices"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/provider"
)

func TestDefaultPagingOrdersNamesAsTheyAreSpelledOnTheWire(t *testing.T) {
	// The labels are listed as \052, \056, \100, \134 and \176. Only a dot and a backslash stay escaped in a name.
	want := []endpoint.Name{`*.example.com`, `\056.example.com`, `@.example.com`, `\134.example.com`, `~.example.com`, `a.example.com`}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, provider.DefaultPaging().Orders[1])
	if !slices.Equal(got, want) {
		t.Errorf("the escaped order is %q, want %q", got, want)
	}
}
