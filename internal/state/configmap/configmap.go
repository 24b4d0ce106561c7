// Package configmap keeps the state of one deployment in ConfigMaps, one for each document.
//
// It needs create on ConfigMaps in one namespace, and get and update on those of [state.Names]. It
// uses client-go's REST client, because the typed clientset links the types of every built-in API.
package configmap

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/zonekeel/zonekeel/internal/state"
)

// The keys of a document's two parts.
const (
	headerKey = "header.json"
	bodyKey   = "body.gz"
)

// onlyMetadata asks the API server not to send back what it has just been given.
const onlyMetadata = runtime.ContentTypeProtobuf + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// Store is a [state.Store].
type Store struct {
	client            *rest.RESTClient
	namespace, prefix string
}

// New returns the store whose ConfigMaps are called PREFIX-state, PREFIX-journal and so on. It sends no request.
func New(cluster *rest.Config, namespace, prefix string) (*Store, error) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		return nil, err
	}
	cluster = rest.CopyConfig(cluster)
	cluster.APIPath = "/api"
	cluster.GroupVersion = new(corev1.SchemeGroupVersion)
	cluster.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	cluster.ContentType = runtime.ContentTypeProtobuf
	// Most of a ConfigMap is compressed already.
	cluster.DisableCompression = true
	// The caller batches its writes, and a delete waits for them.
	cluster.QPS = -1
	cluster.RateLimiter = nil
	client, err := rest.RESTClientFor(cluster)
	if err != nil {
		return nil, err
	}
	return &Store{client: client, namespace: namespace, prefix: prefix}, nil
}

// Describe implements [state.Store].
func (s *Store) Describe(name string) string {
	return "ConfigMap " + s.namespace + "/" + s.objectName(name)
}

func (s *Store) objectName(name string) string { return s.prefix + "-" + name }

func (s *Store) request(verb string) *rest.Request {
	return s.client.Verb(verb).Namespace(s.namespace).Resource("configmaps")
}

// Get implements [state.Store].
func (s *Store) Get(ctx context.Context, name string) (state.Document, error) {
	var stored corev1.ConfigMap
	err := s.request("GET").Name(s.objectName(name)).Do(ctx).Into(&stored)
	switch {
	case isMissing(err):
		return state.Document{}, nil
	case apierrors.IsForbidden(err):
		return state.Document{}, fmt.Errorf("read %s: %w: %w", s.Describe(name), state.ErrDenied, err)
	case err != nil:
		return state.Document{}, fmt.Errorf("read %s: %w", s.Describe(name), err)
	}
	return documentOf(&stored), nil
}

// isMissing reports whether the API server says that there is no such object. A proxy in front of it
// may answer 404 too, and that must not pass for an empty state.
func isMissing(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

func documentOf(stored *corev1.ConfigMap) state.Document {
	return state.Document{Revision: stored.ResourceVersion, Header: stored.Data[headerKey], Body: stored.BinaryData[bodyKey]}
}

// Put implements [state.Store].
func (s *Store) Put(ctx context.Context, name string, d state.Document) (string, error) {
	object := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       s.namespace,
			Name:            s.objectName(name),
			ResourceVersion: d.Revision,
			Labels:          map[string]string{"app.kubernetes.io/managed-by": "zonekeel"},
		},
		Data: map[string]string{headerKey: d.Header},
	}
	if len(d.Body) > 0 {
		object.BinaryData = map[string][]byte{bodyKey: d.Body}
	}
	write := s.request("POST")
	if d.Exists() {
		write = s.request("PUT").Name(object.Name)
	}
	var stored metav1.PartialObjectMetadata
	err := write.SetHeader("Accept", onlyMetadata).Body(object).Do(ctx).Into(&stored)
	switch {
	case err == nil:
		return stored.ResourceVersion, nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), d.Exists() && isMissing(err):
		return "", fmt.Errorf("write %s: %w", s.Describe(name), state.ErrConflict)
	case apierrors.IsForbidden(err), isMissing(err):
		return "", fmt.Errorf("write %s: %w: %w", s.Describe(name), state.ErrDenied, err)
	default:
		return "", fmt.Errorf("write %s: %w", s.Describe(name), err)
	}
}
