package ownership

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	typePlaceholder = "%{record_type}"
	ownLabelPrefix  = "_zonekeel-"
)

// naming maps a record to the names of its markers, and back.
type naming struct {
	// forms has one entry for each type, and then the bare form.
	forms    []nameForm
	wildcard string
	affixes  string
	// addedInFront and addedWithin are the results of addedBytes.
	addedInFront, addedWithin [256]bool
}

// nameForm is what goes before and after the first label of the record's name.
type nameForm struct {
	recordType    endpoint.Type
	before, after string
}

func newNaming(opts Options) (naming, error) {
	prefix := strings.ToLower(opts.Prefix)
	suffix := strings.ToLower(opts.Suffix)
	n := naming{wildcard: strings.ToLower(opts.WildcardReplacement), affixes: prefix + " " + suffix}
	if prefix != "" && suffix != "" {
		return naming{}, errors.New("markers take a prefix or a suffix, not both")
	}
	for _, t := range append(endpoint.Types(), "DNAME", "PTR", "") {
		lower := strings.ToLower(string(t))
		form := nameForm{recordType: t}
		form.before = strings.ReplaceAll(prefix, typePlaceholder, lower)
		form.after = strings.ReplaceAll(suffix, typePlaceholder, lower)
		if t != "" && !strings.Contains(n.affixes, typePlaceholder) {
			form.before += lower + "-"
		}
		n.forms = append(n.forms, form)
	}
	n.addedInFront, n.addedWithin = n.addedBytes()
	for _, sample := range []endpoint.Name{"www.example.com", "*.example.com"} {
		name := n.markerName(sample, endpoint.A)
		unprintable := strings.ContainsFunc(string(name), func(c rune) bool { return c <= ' ' || c > '~' })
		if unprintable || name.CheckLength() != nil {
			return naming{}, fmt.Errorf(
				"the prefix, suffix and wildcard replacement give the marker of %s the invalid name %q", sample, name)
		}
	}
	return n, nil
}

// markerName returns external-dns's name for the marker of a record, which may not be a valid
// name in the zone. An empty type gives the bare form. A type that has no form gives "".
func (n *naming) markerName(name endpoint.Name, t endpoint.Type) endpoint.Name {
	at := slices.IndexFunc(n.forms, func(f nameForm) bool { return f.recordType == t })
	if at < 0 {
		return ""
	}
	form := n.forms[at]
	head, _, _ := strings.Cut(string(name), ".")
	rest := string(name[len(head):])
	if head == "*" && n.wildcard != "" {
		head = n.wildcard
	}
	return endpoint.Name(form.before + head + form.after + rest)
}

// readings returns every record in the zone whose marker could have this name, typed forms first.
func (n *naming) readings(zone, marker endpoint.Name) []endpoint.Reading {
	var buffer [4]endpoint.Reading
	found := buffer[:0]
	add := func(name endpoint.Name, t endpoint.Type) {
		if name.In(zone) {
			found = append(found, endpoint.Reading{Name: name, Type: t})
		}
	}
	for _, form := range n.forms {
		inner, ok := strings.CutPrefix(string(marker), form.before)
		if !ok {
			continue
		}
		if rest, ok := strings.CutPrefix(inner, n.wildcard+form.after+"."); ok && n.wildcard != "" {
			add(endpoint.Name("*."+rest), form.recordType)
		}
		if name, ok := cutAfterHead(inner, form.after); ok {
			add(name, form.recordType)
		}
	}
	return slices.Clone(found)
}

// cutAfterHead removes a suffix, which may hold dots, from the end of the first label.
func cutAfterHead(name, suffix string) (endpoint.Name, bool) {
	firstLabel, _, _ := strings.Cut(name, ".")
	glued, _, _ := strings.Cut(suffix, ".")
	head := len(firstLabel) - len(glued)
	if head <= 0 {
		return "", false
	}
	if suffix == "" {
		return endpoint.Name(name), true
	}
	rest, ok := strings.CutPrefix(name[head:], suffix)
	return endpoint.Name(name[:head] + rest), ok && (rest == "" || rest[0] == '.')
}

// ownLabel returns the first label of a record's marker in zonekeel's form. It depends on the
// prefix and suffix, because two installations in one zone may differ in nothing else.
func (n *naming) ownLabel(record endpoint.Reading, setIdentifier string) string {
	identity := []string{n.affixes, string(record.Name), string(record.Type), setIdentifier}
	sum := sha256.Sum256([]byte(strings.Join(identity, "\n")))
	return ownLabelPrefix + hex.EncodeToString(sum[:10])
}

// ownName puts that label beside the record, where an IAM condition on names is likeliest to
// allow it, or as near as the zone and the length of a name permit.
func (n *naming) ownName(zone endpoint.Name, set *endpoint.RecordSet) endpoint.Name {
	label := endpoint.Name(n.ownLabel(endpoint.Reading{Name: set.Name, Type: set.Type}, set.Routing.ID()) + ".")
	for parent := set.Name.Parent(); parent.Below(zone); parent = parent.Parent() {
		if name := label + parent; name.CheckLength() == nil {
			return name
		}
	}
	return label + zone
}
