package kube

import (
	"bytes"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// The generated decoder of a list copies the page, and builds all its objects in a slice that it
// keeps growing. With 10,000 Services that was over a quarter of the garbage of a start. So this file
// only cuts a list into its items, and each is decoded when its turn comes.

// The numbers of the fields that are read, as the generated.proto files of Kubernetes give them.
const (
	envelopeType, envelopeRaw = 1, 2
	typeKind                  = 2
	listHeader, listItems     = 1, 2
)

// splitProtobuf returns a page whose items are parts of the body, and the kind that the body states.
func splitProtobuf(body []byte) (page, string, error) {
	envelope, isProtobuf := bytes.CutPrefix(body, []byte("k8s\x00"))
	if !isProtobuf {
		return page{}, "", errors.New("it is neither JSON nor protobuf")
	}
	var r fieldReader
	kind := string(r.field(r.field(envelope, envelopeType), typeKind))
	p := page{protobuf: true}
	var header []byte
	r.each(r.field(envelope, envelopeRaw), func(number protowire.Number, content []byte) {
		switch number {
		case listHeader:
			header = content
		case listItems:
			p.items = append(p.items, content)
		}
	})
	err := p.Unmarshal(header)
	return p, kind, errors.Join(r.err, err)
}

// fieldReader finds the strings and messages in protobuf messages, and remembers if one was malformed.
type fieldReader struct{ err error }

// field returns the content of a field, or nil.
func (r *fieldReader) field(message []byte, wanted protowire.Number) []byte {
	var found []byte
	r.each(message, func(number protowire.Number, content []byte) {
		if number == wanted {
			found = content
		}
	})
	return found
}

// each visits every field that is a string or a message.
func (r *fieldReader) each(message []byte, visit func(protowire.Number, []byte)) {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			r.err = protowire.ParseError(length)
			return
		}
		if kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			content, _ := protowire.ConsumeBytes(message[tagLength:])
			visit(number, content)
		}
		message = message[length:]
	}
}
