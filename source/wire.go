package source

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubewatch "k8s.io/apimachinery/pkg/watch"
)

// The API server wraps a protobuf object in a runtime.Unknown, after these four bytes.
const protobufMagic = "k8s\x00"

// Field numbers: of the object in a runtime.Unknown, and of the two parts of every list type.
const (
	envelopeObject protowire.Number = 2
	listMetadata   protowire.Number = 1
	listItem       protowire.Number = 2
)

// maxEvent is far above the largest object that etcd stores.
const maxEvent = 64 << 20

// splitList visits the items in one page of a listing.
func splitList(body []byte, version string, visit func(payload)) (metav1.ListMeta, error) {
	var list struct {
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	page, err := unwrap(body, version)
	if err == nil && page.protobuf {
		err = eachField(page.data, func(field protowire.Number, data []byte) error {
			switch field {
			case listMetadata:
				return list.Metadata.Unmarshal(data)
			case listItem:
				visit(payload{data, true, version})
			default:
			}
			return nil
		})
	} else if err == nil {
		err = json.Unmarshal(body, &list)
		for _, data := range list.Items {
			visit(payload{data, false, version})
		}
	}
	// Whatever a proxy answers in the API server's place must not pass for an empty list.
	if err == nil && list.Metadata.ResourceVersion == "" {
		err = errors.New("it has no resource version")
	}
	if err != nil {
		return metav1.ListMeta{}, fmt.Errorf("the answer is not a list: %w", err)
	}
	return list.Metadata, nil
}

func unwrap(data []byte, version string) (payload, error) {
	envelope, protobuf := bytes.CutPrefix(data, []byte(protobufMagic))
	if !protobuf {
		return payload{data, false, version}, nil
	}
	p := payload{protobuf: true, version: version}
	err := eachField(envelope, func(field protowire.Number, data []byte) error {
		if field == envelopeObject {
			p.data = data
		}
		return nil
	})
	return p, err
}

// eachField visits a message's length-delimited fields without copying them.
func eachField(message []byte, visit func(protowire.Number, []byte) error) error {
	for len(message) > 0 {
		field, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if kind == protowire.BytesType {
			data, _ := protowire.ConsumeBytes(message[protowire.SizeTag(field):])
			if err := visit(field, data); err != nil {
				return err
			}
		}
		message = message[length:]
	}
	return nil
}

// stream decodes the events of a watch: JSON values, or protobuf messages that follow their length.
type stream struct {
	reader  *bufio.Reader
	json    *json.Decoder
	version string
	close   func()
}

func newStream(body io.ReadCloser, version string, cancel context.CancelFunc) *stream {
	return &stream{reader: bufio.NewReader(body), version: version, close: func() {
		cancel()
		_ = body.Close()
	}}
}

// next returns io.EOF when the API server has ended the stream in good order.
func (s *stream) next() (kubewatch.EventType, payload, error) {
	var event metav1.WatchEvent
	if err := s.decode(&event); err != nil {
		return "", payload{}, err
	}
	p, err := unwrap(event.Object.Raw, s.version)
	if err == nil && kubewatch.EventType(event.Type) == kubewatch.Error {
		failure := &apierrors.StatusError{}
		if p.protobuf {
			err = failure.ErrStatus.Unmarshal(p.data)
		} else {
			err = json.Unmarshal(p.data, &failure.ErrStatus)
		}
		if err == nil {
			err = failure
		}
	}
	return kubewatch.EventType(event.Type), p, err
}

func (s *stream) decode(event *metav1.WatchEvent) error {
	if s.json == nil {
		first, err := s.reader.Peek(1)
		if err != nil {
			return err
		}
		// No length within maxEvent starts with this byte.
		if first[0] == '{' {
			s.json = json.NewDecoder(s.reader)
		}
	}
	if s.json != nil {
		return s.json.Decode(event)
	}
	var length uint32
	if err := binary.Read(s.reader, binary.BigEndian, &length); err != nil {
		return err
	}
	if length > maxEvent {
		return errors.New("the answer is not a stream of events")
	}
	frame := make([]byte, length)
	if _, err := io.ReadFull(s.reader, frame); err != nil {
		return err
	}
	return event.Unmarshal(frame)
}
