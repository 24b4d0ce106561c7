package deployment

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// minSecret is the length below which hiding a value would mangle a message rather than protect it.
const minSecret = 4

// store names a Secret or a ConfigMap.
type store struct {
	resource, name string
}

type stored struct {
	data map[string]string
	err  error
}

func (r *reader) open(ctx context.Context, s store) (data map[string]string, err error) {
	if known, ok := r.read[s]; ok {
		return known.data, known.err
	}
	defer func() { r.read[s] = stored{data, err} }()
	body, err := r.get(ctx, "/api/v1", s.resource, s.name)
	if err != nil {
		return nil, err
	}
	if s.resource == "configmaps" {
		var configMap corev1.ConfigMap
		err := json.Unmarshal(body, &configMap)
		return configMap.Data, err
	}
	var secret corev1.Secret
	err = json.Unmarshal(body, &secret)
	data = map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, err
}

// readEnv follows the kubelet: envFrom in order, then env in order, each over what came before.
func (c *Container) readEnv(ctx context.Context, r *reader, pod *corev1.PodTemplateSpec, spec *corev1.Container) {
	for _, from := range spec.EnvFrom {
		var data map[string]string
		if ref := from.ConfigMapRef; ref != nil {
			data, _ = c.open(ctx, r, store{"configmaps", ref.Name}, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			data, _ = c.open(ctx, r, store{"secrets", ref.Name}, ref.Optional)
		}
		for key, value := range data {
			c.Env[from.Prefix+key] = value
		}
	}
	for _, v := range spec.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			c.Env[v.Name] = c.expand(v.Value)
		case from.ConfigMapKeyRef != nil:
			ref := from.ConfigMapKeyRef
			c.setFromKey(ctx, r, v.Name, store{"configmaps", ref.Name}, ref.Key, ref.Optional)
		case from.SecretKeyRef != nil:
			ref := from.SecretKeyRef
			c.setFromKey(ctx, r, v.Name, store{"secrets", ref.Name}, ref.Key, ref.Optional)
		case from.FieldRef != nil:
			c.Env[v.Name] = podField(r.namespace, pod, from.FieldRef.FieldPath)
		default:
			c.Env[v.Name] = Unknown
		}
	}
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) })
}

// open reports whether the store's content is known. That of a missing optional one is: nothing.
func (c *Container) open(ctx context.Context, r *reader, s store, optional *bool) (map[string]string, bool) {
	data, err := r.open(ctx, s)
	if err != nil && (!apierrors.IsNotFound(err) || !isSet(optional)) {
		if note := fmt.Sprintf("%s/%s cannot be read: %v", s.resource, s.name, err); !slices.Contains(c.Unread, note) {
			c.Unread = append(c.Unread, note)
		}
		return nil, false
	}
	for _, value := range data {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); s.resource == "secrets" && len(line) >= minSecret {
				c.secrets = append(c.secrets, line)
			}
		}
	}
	return data, true
}

func (c *Container) setFromKey(ctx context.Context, r *reader, variable string, s store, key string, optional *bool) {
	data, known := c.open(ctx, r, s, optional)
	switch value, ok := data[key]; {
	case ok:
		c.Env[variable] = value
	case !known:
		c.Env[variable] = Unknown
	case !isSet(optional):
		c.Env[variable] = Unknown
		c.Unread = append(c.Unread, fmt.Sprintf("%s/%s has no key %s", s.resource, s.name, key))
	}
}

func isSet(b *bool) bool { return b != nil && *b }

// podField knows the fields that all of a Deployment's Pods share.
func podField(namespace string, pod *corev1.PodTemplateSpec, path string) string {
	fields := map[string]string{"metadata.namespace": namespace, "spec.serviceAccountName": pod.Spec.ServiceAccountName}
	for key, value := range pod.Labels {
		fields["metadata.labels['"+key+"']"] = value
	}
	for key, value := range pod.Annotations {
		fields["metadata.annotations['"+key+"']"] = value
	}
	if value, ok := fields[path]; ok {
		return value
	}
	return Unknown
}

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) and $$. The kubelet leaves a reference to no variable as it is, but the
// variable may be in an envFrom that could not be read.
func (c *Container) expand(text string) string {
	return variableReference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := c.Env[match[2:len(match)-1]]; ok {
			return value
		} else if len(c.Unread) > 0 {
			return Unknown
		}
		return match
	})
}
