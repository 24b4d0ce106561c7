package endpoint

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	maxLabel = 63
	maxName  = 253
)

// Name is a DNS name in canonical form: lower case, Punycode, no escapes and no final dot.
type Name string

// Underscores and wildcards are ordinary in DNS, so the host name rules of IDNA are left to ParseName.
var punycode = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.Transitional(false))

// ParseName reads a name as people type it: in any case, with space around it, a final dot or
// Unicode letters. A wildcard must be the whole first label.
func ParseName(text string) (Name, error) {
	name, err := parseName(strings.TrimSpace(text))
	if err != nil {
		return "", fmt.Errorf("%s is not a DNS name: %w", Quote(text), err)
	}
	return name, nil
}

func parseName(text string) (Name, error) {
	if len(text) > 4*maxName {
		return "", fmt.Errorf("it is longer than %d bytes", maxName)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		ascii, err := punycode.ToASCII(text)
		if err != nil || !utf8.ValidString(text) {
			return "", errors.New("it has no Punycode form")
		}
		text = ascii
	}
	name := Name(strings.ToLower(strings.TrimSuffix(text, ".")))
	host := strings.TrimPrefix(string(name), "*.")
	for _, c := range host {
		switch {
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '-', c == '_', c == '.':
		case c == '*':
			return "", errors.New("a wildcard must be the whole first label")
		default:
			return "", fmt.Errorf("it holds the character %q", c)
		}
	}
	if err := name.CheckLength(); err != nil {
		return "", err
	}
	if _, last := cutLastLabel(host); strings.Trim(last, "0123456789") == "" {
		return "", errors.New("its last label is a number")
	}
	return name, nil
}

// CheckLength reports an empty label, or a label or name that is longer than DNS allows.
func (n Name) CheckLength() error {
	if len(n) > maxName {
		return fmt.Errorf("it is longer than %d bytes", maxName)
	}
	for label := range strings.SplitSeq(string(n), ".") {
		if label == "" {
			return errors.New("it has an empty label")
		}
		if len(label) > maxLabel {
			return fmt.Errorf("a label is longer than %d bytes", maxLabel)
		}
	}
	return nil
}

// In reports whether n is domain or lies below it.
func (n Name) In(domain Name) bool {
	return n == domain || n.Below(domain)
}

// Below reports whether n is a subdomain of domain, at any depth.
func (n Name) Below(domain Name) bool {
	cut := len(n) - len(domain)
	return cut > 0 && n[cut-1] == '.' && n[cut:] == domain
}

// Parent returns n without its first label, or "" if it has only one.
func (n Name) Parent() Name {
	_, rest, _ := strings.Cut(string(n), ".")
	return Name(rest)
}

// IsWildcard reports whether the first label is "*".
func (n Name) IsWildcard() bool { return strings.HasPrefix(string(n), "*.") }

// Quote makes a user's text fit for a message: quoted, on one line and of bounded length.
func Quote(text string) string {
	const most = 120
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}

// Compare orders names by their labels in reverse, each with a dot after it. Route 53 lists them so.
func (n Name) Compare(o Name) int {
	a, b := withoutSharedLabels(string(n), string(o))
	for a != b {
		if a == "" || b == "" {
			return len(a) - len(b)
		}
		var lastOfA, lastOfB string
		a, lastOfA = cutLastLabel(a)
		b, lastOfB = cutLastLabel(b)
		if lastOfA != lastOfB {
			return compareLabels(lastOfA, lastOfB)
		}
	}
	return 0
}

// withoutSharedLabels cuts off the labels in which both names end, such as those of their zone.
func withoutSharedLabels(a, b string) (restOfA, restOfB string) {
	shared := 0
	for i := 1; i < len(a) && i < len(b) && a[len(a)-i] == b[len(b)-i]; i++ {
		if a[len(a)-i] == '.' {
			shared = i
		}
	}
	return a[:len(a)-shared], b[:len(b)-shared]
}

func cutLastLabel(name string) (rest, label string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

func compareLabels(x, y string) int {
	switch {
	case strings.HasPrefix(y, x):
		return '.' - int(y[len(x)])
	case strings.HasPrefix(x, y):
		return int(x[len(y)]) - '.'
	default:
		return strings.Compare(x, y)
	}
}
