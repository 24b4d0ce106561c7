package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	currentPrefix = "external-dns.kubernetes.io/"
	alphaPrefix   = "external-dns.alpha.kubernetes.io/"
	ownPrefix     = "zonekeel.io/"
)

// The keys that follow external-dns's prefix, other than the aws- ones.
const (
	hostnameKey         = "hostname"
	internalHostnameKey = "internal-hostname"
	targetKey           = "target"
	ttlKey              = "ttl"
	controllerKey       = "controller"
	accessKey           = "access"
	endpointsTypeKey    = "endpoints-type"
	ingressHostsKey     = "ingress-hostname-source"
	gatewayHostsKey     = "gateway-hostname-source"
	istioIngressKey     = "ingress"
	setIdentifierKey    = "set-identifier"
	aliasKey            = "alias"
	recordTypeKey       = "record-type"
)

// The keys that are read as they stand.
const (
	srvKey             = ownPrefix + "srv"
	alpnKey            = ownPrefix + "alpn"
	ignoreListenersKey = ownPrefix + "ignore-listeners"
	acceleratorKey     = ownPrefix + "accelerator-hostname"
	priorityKey        = ownPrefix + "priority"
	takeFromKey        = ownPrefix + "take-from"
	zoneTypeKey        = ownPrefix + "zone-type"
	pausedKey          = ownPrefix + "paused"

	appProtocolKey           = "service.alpha.kubernetes.io/app-protocol"
	acceleratorControllerKey = "aws-global-accelerator-controller.h3poteto.dev/route53-hostname"
	ingressClassKey          = "kubernetes.io/ingress.class"
)

// pairs is a small map in a fraction of the memory, sorted by key.
type pairs []endpoint.Label

func pairsOf(set map[string]string) pairs {
	p := slices.Grow(pairs(nil), len(set))
	for key, value := range set {
		p = append(p, endpoint.Label{Key: intern(key), Value: intern(value)})
	}
	return p.sorted()
}

func (p pairs) sorted() pairs {
	slices.SortFunc(p, func(a, b endpoint.Label) int { return strings.Compare(a.Key, b.Key) })
	return p
}

// Lookup, Has and Get make pairs a labels.Labels.
func (p pairs) Lookup(key string) (string, bool) {
	for _, pair := range p {
		if pair.Key == key {
			return pair.Value, true
		}
	}
	return "", false
}

func (p pairs) Has(key string) bool {
	_, ok := p.Lookup(key)
	return ok
}

func (p pairs) Get(key string) string { return endpoint.LabelValue(p, key) }

func (p pairs) trimmed(key string) string { return strings.TrimSpace(p.Get(key)) }

// within reports whether a selector of exact values matches the labels.
func (p pairs) within(labels pairs) bool {
	return !slices.ContainsFunc(p, func(pair endpoint.Label) bool { return !slices.Contains(labels, pair) })
}

// readAnnotations picks out the annotations that concern DNS, and drops external-dns's prefix.
func (c *catalog) readAnnotations(all map[string]string) (kept pairs, warnings []string) {
	for key, value := range all {
		if short, ok := strings.CutPrefix(key, alphaPrefix); ok && c.AnnotationPrefix == "" {
			if winner, both := all[currentPrefix+short]; both {
				if winner != value {
					warnings = append(warnings, fmt.Sprintf("%s is %s but %s is %s; the first counts",
						currentPrefix+short, endpoint.Quote(winner), key, endpoint.Quote(value)))
				}
				continue
			}
		}
		if short, ok := c.shortKey(key); ok {
			kept = append(kept, endpoint.Label{Key: intern(short), Value: value})
		} else if strings.HasPrefix(key, ownPrefix) {
			warnings = append(warnings, "the annotation "+endpoint.Quote(key)+" is unknown and has no effect")
		}
	}
	slices.Sort(warnings)
	return kept.sorted(), warnings
}

func (c *catalog) shortKey(key string) (string, bool) {
	switch key {
	case srvKey, alpnKey, ignoreListenersKey, acceleratorKey, priorityKey, takeFromKey, zoneTypeKey, pausedKey,
		appProtocolKey, acceleratorControllerKey:
		return key, true
	case mateKey, moleculeKey, kopsExternalKey, kopsInternalKey:
		return key, c.Compatibility != ""
	}
	if c.AnnotationPrefix != "" {
		return strings.CutPrefix(key, c.AnnotationPrefix)
	}
	if short, ok := strings.CutPrefix(key, currentPrefix); ok {
		return short, true
	}
	return strings.CutPrefix(key, alphaPrefix)
}

// targetAnnotation returns the targets that an object other than a subject names.
func (c *catalog) targetAnnotation(all map[string]string) []string {
	kept, _ := c.readAnnotations(all)
	return splitNames(kept.Get(targetKey))
}

// splitNames splits a list of names or addresses at commas, line ends and spaces. A space counts
// only between whole names: "my app.example.com" stays one bad name rather than become a wrong one.
func splitNames(text string) []string {
	var list []string
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' || r == '\r' }) {
		words := strings.Fields(part)
		if len(words) > 1 && slices.ContainsFunc(words, isFragment) {
			words = []string{strings.TrimSpace(part)}
		}
		list = append(list, words...)
	}
	return list
}

func isFragment(word string) bool {
	return word[0] == '.' || !strings.ContainsAny(strings.TrimSuffix(word, "."), ".:")
}

// splitWords splits a list at commas and any white space.
func splitWords(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
