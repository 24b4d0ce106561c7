package kube

import (
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An audit needs four fields of each object's metadata. The generated decoder would also build its
// labels, annotations and managed fields, and with 10,000 objects that garbage is a large part of
// an idle controller's CPU time. So this file picks the four out of the protobuf form.

// The numbers of the fields that are read, as apimachinery's generated.proto files give them.
const (
	itemMetadata            = 1
	metaName, metaNamespace = 1, 3
	metaUID, metaVersion    = 5, 6
)

// objectVersion identifies one version of an object.
type objectVersion struct {
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	UID             string `json:"uid"`
	ResourceVersion string `json:"resourceVersion"`
}

func versionOf(o metav1.Object) objectVersion {
	return objectVersion{o.GetNamespace(), o.GetName(), string(o.GetUID()), o.GetResourceVersion()}
}

// version reads the version of one item, which may be a whole object or its metadata.
func (p page) version(item []byte) (objectVersion, error) {
	read := readJSONVersion
	if p.protobuf {
		read = readProtobufVersion
	}
	version, err := read(item)
	if err != nil {
		return objectVersion{}, fmt.Errorf("an object's metadata cannot be read: %w", err)
	}
	return version, nil
}

func readJSONVersion(item []byte) (objectVersion, error) {
	var object struct {
		Metadata objectVersion `json:"metadata"`
	}
	err := json.Unmarshal(item, &object)
	return object.Metadata, err
}

func readProtobufVersion(item []byte) (objectVersion, error) {
	var r fieldReader
	var version objectVersion
	r.each(r.field(item, itemMetadata), func(number protowire.Number, content []byte) {
		switch number {
		case metaNamespace:
			version.Namespace = string(content)
		case metaName:
			version.Name = string(content)
		case metaUID:
			version.UID = string(content)
		case metaVersion:
			version.ResourceVersion = string(content)
		}
	})
	return version, r.err
}
