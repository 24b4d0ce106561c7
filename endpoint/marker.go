package endpoint

import "strings"

// Label is one of the key and value pairs in a marker.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// DualStackLabel is "true" in an old marker of an alias that owns the AAAA alias as well.
const DualStackLabel = "dualstack"

// RetainLabel is "true" in the marker of a record that is to outlive its object.
const RetainLabel = "retain"

// MarkerForm tells who defined a marker's name and value.
type MarkerForm uint8

// The marker forms.
const (
	// ExternalDNSForm is any of the forms that external-dns has written.
	ExternalDNSForm MarkerForm = iota
	// ZonekeelForm stands in where external-dns's form cannot exist.
	ZonekeelForm
	// AcceleratorForm is the TXT record of aws-global-accelerator-controller.
	AcceleratorForm
	// SealedForm looks like an encrypted marker, but no configured key opens it.
	SealedForm
)

// AcceleratorOwner returns the owner of the markers that aws-global-accelerator-controller writes for a cluster.
func AcceleratorOwner(cluster string) string { return "aws-global-accelerator-controller/" + cluster }

// Marker is an ownership record: one value of a TXT record set.
type Marker struct {
	// Set is the record set that holds Value, perhaps among others.
	Set   *RecordSet
	Value string
	Owner string
	// Resource is the [Origin.Resource] of the object that holds the record. Old markers have none.
	Resource string
	// Labels are those other than the owner and the resource.
	Labels []Label
	// Readings are the records that the marker could own, the likeliest first. A marker that was
	// written with another prefix or suffix may have none.
	Readings []Reading
	// SetIdentifier is that of the record.
	SetIdentifier string
	Form          MarkerForm
}

// Reading is one way to understand a marker's name.
type Reading struct {
	Name Name
	// Type is empty for the bare form, which names none.
	Type Type
}

// LabelValue returns the value for a key, or "".
func LabelValue(labels []Label, key string) string {
	for _, label := range labels {
		if label.Key == key {
			return label.Value
		}
	}
	return ""
}

// FitsInMarker reports whether text can stand in a marker without changing what the marker says.
// The format has no escapes, so the text must be printable ASCII with no comma, quote or backslash.
func FitsInMarker(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool {
		return c < ' ' || c > '~' || strings.ContainsRune(`,"\`, c)
	})
}
