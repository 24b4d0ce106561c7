package ownership

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	externalDNS = "external-dns"
	zonekeel    = "zonekeel"
	accelerator = "aws-global-accelerator-controller"

	// sealedOwner stands for the owner of a marker that cannot be decrypted. Its comma keeps it
	// from being anyone's id.
	sealedOwner = "unknown, because the marker is encrypted with another key"
)

// markers returns the markers among a record set's values.
func (f *Format) markers(zone endpoint.Name, set *endpoint.RecordSet) []*endpoint.Marker {
	if f == nil || set.Type != endpoint.TXT {
		return nil
	}
	var markers []*endpoint.Marker
	for _, value := range set.Values {
		if m := f.parse(zone, endpoint.Marker{Set: set, Value: value, SetIdentifier: set.Routing.ID()}); m != nil {
			markers = append(markers, m)
		}
	}
	return markers
}

// parse completes a marker from its value, or returns nil if the value is none. A value that causes
// a panic counts as the marker of an unknown owner, so that the records which it may own are left alone.
func (f *Format) parse(zone endpoint.Name, m endpoint.Marker) (parsed *endpoint.Marker) {
	defer func() {
		if cause := recover(); cause != nil {
			m.Form = endpoint.SealedForm
			m.Owner = fmt.Sprintf("unknown, because zonekeel met a bug in reading the marker: %v", cause)
			m.Readings = f.readings(zone, m.Set.Name)
			parsed = &m
		}
	}()
	text, _ := endpoint.UnquoteTXT(m.Value)
	if plain, ok := f.sealer.open(text); ok {
		text = plain
	} else if looksSealed(text) {
		return f.parseSealed(zone, m)
	}
	switch field(text, "heritage") {
	case externalDNS:
		m = withLabels(m, externalDNS, text)
		m.Readings = f.readings(zone, m.Set.Name)
		return &m
	case zonekeel:
		return f.parseOwn(zone, m, text)
	case accelerator:
		m.Form = endpoint.AcceleratorForm
		m.Owner = endpoint.AcceleratorOwner(field(text, "cluster"))
		m.Resource = text[strings.LastIndexByte(text, ',')+1:]
		m.Readings = []endpoint.Reading{{Name: m.Set.Name, Type: endpoint.A}}
		return &m
	default:
		return nil
	}
}

// parseSealed takes a value that no key opens for a marker only if its name has a typed form.
// Under a bare name it may be any other token in base64.
func (f *Format) parseSealed(zone endpoint.Name, m endpoint.Marker) *endpoint.Marker {
	m.Form = endpoint.SealedForm
	m.Owner = sealedOwner
	m.Readings = slices.DeleteFunc(f.readings(zone, m.Set.Name), func(r endpoint.Reading) bool { return r.Type == "" })
	if len(m.Readings) == 0 {
		return nil
	}
	return &m
}

// parseOwn reads zonekeel's form, which names its record in its value.
func (f *Format) parseOwn(zone endpoint.Name, m endpoint.Marker, text string) *endpoint.Marker {
	record := endpoint.Reading{Name: endpoint.Name(field(text, "name")), Type: endpoint.Type(field(text, "type"))}
	id, err := url.QueryUnescape(field(text, "set"))
	if err != nil || !record.Name.In(zone) {
		return nil
	}
	m.Form = endpoint.ZonekeelForm
	m.SetIdentifier = id
	if sealed := field(text, "sealed"); sealed != "" {
		plain, opened := f.sealer.open(sealed)
		if !opened {
			m.Owner = sealedOwner
		}
		text = plain
	}
	m = withLabels(m, zonekeel, text)
	// With another label, the marker belongs to an installation that has another prefix or suffix.
	if strings.HasPrefix(string(m.Set.Name), f.ownLabel(record, id)+".") {
		m.Readings = []endpoint.Reading{record}
	}
	return &m
}

// field returns the value of the first token of the form key=value.
func field(text, key string) string {
	for token := range strings.SplitSeq(text, ",") {
		if k, value, _ := strings.Cut(token, "="); k == key {
			return value
		}
	}
	return ""
}

// withLabels returns the marker with the text's tokens of the form namespace/key=value.
func withLabels(m endpoint.Marker, namespace, text string) endpoint.Marker {
	for token := range strings.SplitSeq(text, ",") {
		key, value, hasValue := strings.Cut(token, "=")
		key, isLabel := strings.CutPrefix(key, namespace+"/")
		switch {
		case !hasValue || !isLabel:
		case key == "owner":
			m.Owner = value
		case key == "resource":
			m.Resource = value
		default:
			m.Labels = append(m.Labels, endpoint.Label{Key: key, Value: value})
		}
	}
	return m
}

// ownerAfter returns the owner that a record is to have after its edit.
func (f *Format) ownerAfter(rc endpoint.RecordChange) string { return cmp.Or(rc.Owner, f.owner) }

// value returns the TXT value that says whose the edit's new record is.
func (f *Format) value(form endpoint.MarkerForm, rc endpoint.RecordChange, labels []endpoint.Label) string {
	record := rc.New
	labels = append(safeLabels(labels), endpoint.Label{Key: "owner", Value: f.ownerAfter(rc)})
	if rc.Resource != "" {
		labels = append(labels, endpoint.Label{Key: "resource", Value: rc.Resource})
	}
	slices.SortFunc(labels, byKey)

	if form == endpoint.ExternalDNSForm {
		text := "heritage=" + externalDNS + "," + joinLabels(externalDNS, labels)
		if f.encrypt {
			text = f.sealer.seal(text)
		}
		return endpoint.QuoteTXT(text)
	}
	text := "heritage=" + zonekeel + ",name=" + string(record.Name) + ",type=" + string(record.Type) + ","
	if id := record.Routing.ID(); id != "" {
		text += "set=" + url.QueryEscape(id) + ","
	}
	if f.encrypt {
		return endpoint.QuoteTXT(text + "sealed=" + f.sealer.seal(joinLabels(zonekeel, labels)))
	}
	return endpoint.QuoteTXT(text + joinLabels(zonekeel, labels))
}

func byKey(a, b endpoint.Label) int { return cmp.Compare(a.Key, b.Key) }

func joinLabels(namespace string, labels []endpoint.Label) string {
	tokens := make([]string, len(labels))
	for i, label := range labels {
		tokens[i] = namespace + "/" + label.Key + "=" + label.Value
	}
	return strings.Join(tokens, ",")
}

// safeLabels returns, sorted, the labels that cannot be mistaken for other tokens. The format has no escapes.
func safeLabels(labels []endpoint.Label) []endpoint.Label {
	return slices.DeleteFunc(slices.SortedFunc(slices.Values(labels), byKey), func(l endpoint.Label) bool {
		return l.Key == "owner" || l.Key == "resource" || strings.Contains(l.Key, "=") || !endpoint.FitsInMarker(l.Key+l.Value)
	})
}
