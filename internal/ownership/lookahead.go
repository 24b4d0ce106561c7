package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// WithHolders returns owners in which the given records are ours, each held by that resource. Their
// markers are in no zone, so the result is for looking ahead, and no write may be made from it.
func (o *Owners) WithHolders(holders map[*Record]string) *Owners {
	next := *o
	next.Records = slices.Clone(o.Records)
	for i := range o.Records {
		holder, taken := holders[&o.Records[i]]
		if !taken {
			continue
		}
		r := &next.Records[i]
		r.Ours = true
		r.Marker = &Marker{Marker: &endpoint.Marker{
			Set:           &endpoint.RecordSet{Name: o.Name, Type: endpoint.TXT},
			Owner:         o.Zone.Rules.OwnerID,
			Resource:      holder,
			Readings:      []endpoint.Reading{{Name: o.Name, Type: r.Set.Type}},
			SetIdentifier: r.ID(),
		}}
	}
	return &next
}
