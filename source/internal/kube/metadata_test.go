package kube

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// readVersions returns the header of a page of metadata, and the versions in it.
func readVersions(body []byte) (metav1.ListMeta, []objectVersion, error) {
	p, err := readPage(body, true)
	if err != nil {
		return metav1.ListMeta{}, nil, err
	}
	var versions []objectVersion
	for _, item := range p.items {
		version, err := p.version(item)
		if err != nil {
			return metav1.ListMeta{}, nil, err
		}
		versions = append(versions, version)
	}
	return p.ListMeta, versions, nil
}

func TestVersionsAgreeWithTheEncoders(t *testing.T) {
	sent := &metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{Kind: "PartialObjectMetadataList"},
		ListMeta: metav1.ListMeta{ResourceVersion: "9", Continue: "more"},
		Items: []metav1.PartialObjectMetadata{
			{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop", UID: "u1", ResourceVersion: "7"}},
			{ObjectMeta: metav1.ObjectMeta{Name: "node", UID: "u2", ResourceVersion: "8"}},
		},
	}
	sent.Items[0].Generation = 3
	sent.Items[0].Annotations = map[string]string{"key": "value"}
	want := []objectVersion{versionOf(&sent.Items[0]), versionOf(&sent.Items[1])}
	var asProtobuf bytes.Buffer
	if err := protobuf.NewSerializer(nil, nil).Encode(sent, &asProtobuf); err != nil {
		t.Fatal(err)
	}
	asJSON, err := json.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	for _, body := range [][]byte{asProtobuf.Bytes(), asJSON} {
		header, got, err := readVersions(body)
		if diff := cmp.Diff(sent.ListMeta, header) + cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("error %v (-want +got):\n%s", err, diff)
		}

		// A page that breaks off must never pass for one with fewer objects.
		for length := range len(body) {
			header, got, err := readVersions(body[:length])
			if err == nil && (header != sent.ListMeta || !cmp.Equal(want, got)) {
				t.Errorf("the first %d bytes read as %v", length, got)
			}
		}
	}
}
