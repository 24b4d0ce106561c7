package source

import (
	"slices"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// api locates a kind on the API server.
type api struct {
	group string
	// versions are tried in order. Their fields must agree as far as we read them.
	versions       []string
	kind, resource string
	clusterScoped  bool
	// builtIn kinds travel as protobuf. The others need a CRD.
	builtIn bool
}

func coreAPI(kind, resource string) api {
	return api{versions: []string{"v1"}, kind: kind, resource: resource, builtIn: true}
}

func (a api) String() string {
	return schema.GroupResource{Group: a.group, Resource: a.resource}.String()
}

// feed is one kind, read for one purpose.
type feed struct {
	api
	// namespaces is empty for the whole cluster.
	namespaces []string
	// roams lets objects refer to namespaces beyond those, which are then watched too.
	roams bool
	// selector is passed to the API server.
	selector labels.Selector
	// fallback gives the same items from another kind, where this one is forbidden.
	fallback *feed

	empty func() object
	// trim returns nil for an object that cannot affect DNS.
	trim func(object) item

	// source and prefix are set in a feed of subjects. The prefix starts their resource labels.
	source, prefix string
	// needs and mayNeed are the feeds that the subjects read.
	needs, mayNeed []*feed
}

// object is a whole Kubernetes object, of the Go type that templates see.
type object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

type objectOf[T any] interface {
	*T
	object
}

// item is what is kept of an object. Items never change, and equal ones have equal effects.
type item interface{ metadata() *meta }

// subject is an item that may ask for names.
type subject interface {
	item
	publish(*claim)
}

// newFeed returns a feed of objects that subjects read.
func newFeed[T any, P objectOf[T]](c *catalog, a api, trim func(P) item) *feed {
	f := &feed{api: a, empty: func() object { return P(new(T)) }, trim: func(o object) item {
		if typed, ok := o.(P); ok {
			return trim(typed)
		}
		return nil
	}}
	if !a.clusterScoped {
		f.namespaces = c.Namespaces
	}
	return f
}

// newSubjects returns a feed of the objects that pass the common filters.
func newSubjects[T any, P objectOf[T]](c *catalog, a api, prefix string, trim func(P, meta) subject) *feed {
	var f *feed
	f = newFeed(c, a, func(o P) item {
		if !admits(c.LabelFilter, o.GetLabels()) || !admits(c.AnnotationFilter, o.GetAnnotations()) {
			return nil
		}
		m := subjectMeta(o)
		m.annotations, m.warnings = c.readAnnotations(o.GetAnnotations())
		if f.source != "crd" {
			if controller, ok := m.annotations.Lookup(controllerKey); ok && controller != "dns-controller" {
				return nil
			}
			if f.source != acceleratorSource {
				m.rendered = c.templates.render(f.source, o)
			}
		}
		return trim(o, m)
	})
	f.prefix, f.selector = prefix, c.LabelFilter
	return f
}

// scopes returns the namespaces to watch, where "" stands for all.
func (f *feed) scopes() []string {
	if len(f.namespaces) == 0 {
		return []string{""}
	}
	return f.namespaces
}

func (f *feed) covers(namespace string) bool {
	return len(f.namespaces) == 0 || slices.Contains(f.namespaces, namespace)
}

// payload is one encoded object.
type payload struct {
	data     []byte
	protobuf bool
	version  string
}

// read decodes and trims an object. One that does not decode becomes a [garbled] item.
func (f *feed) read(p payload) (metav1.Object, item) {
	o := f.empty()
	var err error
	if message, ok := o.(interface{ Unmarshal([]byte) error }); ok && p.protobuf {
		err = message.Unmarshal(p.data)
	} else {
		err = json.Unmarshal(p.data, o)
	}
	o.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{Group: f.group, Version: p.version, Kind: f.kind})
	// The JSON decoder goes on after a field of the wrong type, so the name is known even then.
	if err != nil && admits(f.selector, o.GetLabels()) {
		g := &garbled{meta: subjectMeta(o), reason: err.Error()}
		g.generation = o.GetGeneration()
		return o, g
	}
	return o, f.trim(o)
}

// garbled is an object that does not decode.
type garbled struct {
	meta
	reason string
}

func (g *garbled) publish(c *claim) { c.invalid("", "the object cannot be read: "+g.reason) }

type key struct{ namespace, name string }

func keyOf(o metav1.Object) key { return key{intern(o.GetNamespace()), o.GetName()} }

func (k key) String() string {
	if k.namespace == "" {
		return k.name
	}
	return k.namespace + "/" + k.name
}

// meta is the part that all items have. Those that are not subjects fill in little of it.
type meta struct {
	key
	// group lets subjects read several items at once, such as the slices of one Service.
	group           string
	apiVersion, uid string
	// generation is kept only where it is reported back, since it moves with every edit.
	generation  int64
	annotations pairs
	warnings    []string
	rendered    *rendered
}

func (m *meta) metadata() *meta { return m }

// id is NAMESPACE/NAME, or the name alone.
func (m *meta) id() string { return m.String() }

// plain reports that neither an annotation nor a template has anything to say about the object.
func (m *meta) plain() bool { return len(m.annotations) == 0 && m.rendered == nil }

func subjectMeta(o object) meta {
	apiVersion := o.GetObjectKind().GroupVersionKind().GroupVersion().String()
	return meta{key: keyOf(o), apiVersion: intern(apiVersion), uid: string(o.GetUID())}
}

// intern shares the memory of a string that many objects repeat.
func intern(text string) string { return unique.Make(text).Value() }
