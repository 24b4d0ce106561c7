package simulation

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"io"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/registry"
)

const (
	wildcardStandIn = "any"
	placeholder     = "%{record_type}"
	aesKey          = "0123456789abcdef0123456789abcdef"
)

// naming is the marker settings, which all owners of a seed share.
type naming struct {
	prefix, suffix, wildcard string
	encrypt                  bool
}

func randomNaming(d dice) (n naming) {
	if d.chance(0.3) {
		n = pick(d, naming{prefix: "txt."}, naming{prefix: "own-"}, naming{prefix: placeholder + "."}, naming{suffix: "-own"})
	}
	if d.chance(0.3) {
		n.wildcard = wildcardStandIn
	}
	n.encrypt = d.chance(0.04)
	return n
}

func (n naming) options(owner string) registry.Options {
	opts := registry.Options{OwnerID: owner, Prefix: n.prefix, Suffix: n.suffix, WildcardReplacement: n.wildcard, Encrypt: n.encrypt}
	if n.encrypt {
		opts.AESKey = aesKey
	}
	return opts
}

// markerName returns where external-dns keeps a record's marker. The type "" gives the bare form.
func (n naming) markerName(name endpoint.Name, t endpoint.Type) endpoint.Name {
	head, rest, _ := strings.Cut(string(name), ".")
	if head == "*" && n.wildcard != "" {
		head = n.wildcard
	}
	word := strings.ToLower(string(t))
	if t != "" && !strings.Contains(n.prefix, placeholder) {
		head = word + "-" + head
	}
	return endpoint.Name(strings.ReplaceAll(n.prefix, placeholder, word) + head + n.suffix + "." + rest)
}

// label is what a TXT value says. It has no owner if the value is not a marker.
type label struct {
	owner, resource string
	dualStack       bool
	// takenBackFrom is the owner that may not take the name again.
	takenBackFrom string
	takenAlone    bool
	retain        bool
	// takenFrom is the owner to which the name goes back.
	takenFrom string
	// name and recordType are set in zonekeel's own form, which spells out its record.
	name       endpoint.Name
	recordType endpoint.Type
	setID      string
}

func (l label) value() string {
	text := "heritage=external-dns"
	if l.dualStack {
		text += ",external-dns/dualstack=true"
	}
	text += ",external-dns/owner=" + l.owner
	if l.resource != "" {
		text += ",external-dns/resource=" + l.resource
	}
	return `"` + text + `"`
}

func (w *world) readLabel(value string) label {
	l, known := w.markers[value]
	if !known {
		text := strings.Trim(strings.ReplaceAll(value, `" "`, ""), `"`)
		if !strings.HasPrefix(text, "heritage=") {
			text = decrypt(text)
		}
		l.read(text)
		w.markers[value] = l
	}
	return l
}

func (l *label) read(text string) {
	for token := range strings.SplitSeq(text, ",") {
		switch key, value, _ := strings.Cut(token, "="); key {
		case "external-dns/owner", "zonekeel/owner":
			l.owner = value
		case "external-dns/resource", "zonekeel/resource":
			l.resource = value
		case "external-dns/dualstack":
			l.dualStack = value == "true"
		case "external-dns/taken-alone", "zonekeel/taken-alone":
			l.takenAlone = true
		case "external-dns/taken-back-from", "zonekeel/taken-back-from":
			l.takenBackFrom = value
		case "external-dns/taken-from", "zonekeel/taken-from":
			l.takenFrom = value
		case "external-dns/retain", "zonekeel/retain":
			l.retain = value == "true"
		case "name":
			l.name = endpoint.Name(value)
		case "type":
			l.recordType = endpoint.Type(value)
		case "set":
			l.setID = value
		case "sealed":
			l.read(decrypt(value))
		}
	}
}

// decrypt returns "" for anything but a marker that was encrypted with aesKey.
func decrypt(text string) string {
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return ""
	}
	block, _ := aes.NewCipher([]byte(aesKey))
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	zipped, err := gcm.Open(nil, nil, sealed, nil)
	if err != nil {
		return ""
	}
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return ""
	}
	plain, _ := io.ReadAll(reader)
	return string(plain)
}
