package endpoint

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// DomainFilter limits the names and zones that are managed. The zero value admits all.
type DomainFilter struct {
	// Include admits all if it is empty. Exclude wins over it.
	Include, Exclude []Domain
	// Either regular expression turns both lists off.
	IncludeRegexp, ExcludeRegexp *regexp.Regexp
}

// Domain is a name with all that lies below it.
type Domain struct {
	Name Name
	// BelowOnly leaves Name itself out.
	BelowOnly bool
}

// ParseDomain reads "example.com", or ".example.com" or "*.example.com" for its subdomains alone.
func ParseDomain(text string) (Domain, error) {
	text = strings.TrimSpace(text)
	rest, below := strings.CutPrefix(text, ".")
	if !below {
		rest, below = strings.CutPrefix(text, "*.")
	}
	name, err := ParseName(rest)
	return Domain{Name: name, BelowOnly: below}, err
}

// Contains reports whether the name is in the domain.
func (d Domain) Contains(name Name) bool {
	return name.Below(d.Name) || !d.BelowOnly && name == d.Name
}

// InAny reports whether one of the domains contains the name.
func (n Name) InAny(domains []Domain) bool {
	return slices.ContainsFunc(domains, func(d Domain) bool { return d.Contains(n) })
}

func (f *DomainFilter) usesRegexp() bool { return f.IncludeRegexp != nil || f.ExcludeRegexp != nil }

// Match reports whether a record's or zone's name passes.
func (f *DomainFilter) Match(name Name) bool {
	if f.usesRegexp() {
		return (f.IncludeRegexp == nil || matches(f.IncludeRegexp, name)) && (f.ExcludeRegexp == nil || !matches(f.ExcludeRegexp, name))
	}
	return (len(f.Include) == 0 || name.InAny(f.Include)) && !name.InAny(f.Exclude)
}

// MatchParent reports whether a zone lies above an included domain, and so may hold names that pass.
func (f *DomainFilter) MatchParent(zone Name) bool {
	if f.usesRegexp() {
		return true
	}
	return !zone.InAny(f.Exclude) && slices.ContainsFunc(f.Include, func(d Domain) bool { return d.Name.In(zone) })
}

// matches tries an international name in both of its spellings.
func matches(re *regexp.Regexp, name Name) bool {
	if re.MatchString(string(name)) {
		return true
	}
	if !strings.Contains(string(name), "xn--") {
		return false
	}
	unicode, err := idna.ToUnicode(string(name))
	return err == nil && re.MatchString(unicode)
}
