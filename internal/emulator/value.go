package emulator

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonekeel/zonekeel/endpoint"
)

func valuesProblem(set *endpoint.RecordSet) string {
	seen := map[string]bool{}
	for _, value := range set.Values {
		if problem := valueProblem(set.Type, value); problem != "" {
			return "Invalid Resource Record: '" + fatal(problem, value) + "'"
		}
		meaning := canonical(set.Type, value)
		if seen[meaning] {
			return "Duplicate Resource Record: '" + value + "'"
		}
		seen[meaning] = true
	}
	return ""
}

func valueProblem(t endpoint.Type, value string) string {
	unless := func(valid bool, problem string) string {
		if valid {
			return ""
		}
		return problem
	}
	switch t {
	case endpoint.A:
		ip, _ := netip.ParseAddr(value)
		return unless(ip.Is4(), "ARRDATAIllegalIPv4Address (Value is not a valid IPv4 address)")
	case endpoint.AAAA:
		ip, _ := netip.ParseAddr(value)
		return unless(ip.Is6() && ip.Zone() == "", "AAAARRDATAIllegalIPv6Address (Value is not a valid IPv6 address)")
	case endpoint.TXT, "SPF":
		_, problem := characterStrings(value)
		return problem
	case endpoint.CNAME, endpoint.NS, "PTR":
		return unless(numbersAndHost(value, 0), "InvalidDomainName (Value is not a valid domain name)")
	case endpoint.MX:
		return unless(numbersAndHost(value, 1), "MXRRDATANotTwoFields (MX record doesn't have 2 fields)")
	case endpoint.SRV:
		return unless(numbersAndHost(value, 3), "SRVRRDATANotFourFields (SRV record doesn't have 4 fields)")
	default:
		return unless(parseRR(t, value) != nil, "InvalidRDATA (Value is not valid for the type)")
	}
}

func numbersAndHost(value string, numbers int) bool {
	fields := strings.Fields(value)
	if len(fields) != numbers+1 {
		return false
	}
	for _, field := range fields[:numbers] {
		if _, err := strconv.ParseUint(field, 10, 16); err != nil {
			return false
		}
	}
	return numbers > 0 && fields[numbers] == "." || nameProblem(readName(fields[numbers])) == ""
}

func parseRR(t endpoint.Type, value string) dns.RR {
	if strings.TrimSpace(value) == "" || strings.ContainsAny(value, "\r\n") {
		return nil
	}
	rr, err := dns.NewRR(". 0 IN " + string(t) + " " + value)
	if err != nil {
		return nil
	}
	return rr
}

// characterStrings decodes the quoted strings of a TXT value.
func characterStrings(value string) (texts []string, problem string) {
	const unquoted = "InvalidCharacterString (Value should be enclosed in quotation marks)"
	var text []byte
	inside := false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '"' && inside:
			if len(text) > 255 {
				return nil, "CharacterStringTooLong (Value is too long)"
			}
			texts, text, inside = append(texts, string(text)), text[:0], false
		case c == '"':
			inside = true
		case !inside && c != ' ':
			return nil, unquoted
		case !inside:
		case c == '\\' && i+1 < len(value):
			code, ok := octalAt(value, i)
			if ok {
				text, i = append(text, code), i+3
			} else {
				text, i = append(text, value[i+1]), i+1
			}
		default:
			text = append(text, c)
		}
	}
	if inside || len(texts) == 0 {
		return nil, unquoted
	}
	return texts, ""
}

// canonical removes the differences that Route 53 takes for none.
func canonical(t endpoint.Type, value string) string {
	switch t {
	case endpoint.AAAA:
		if ip, err := netip.ParseAddr(value); err == nil {
			return ip.String()
		}
	case endpoint.CNAME, endpoint.NS, endpoint.MX, endpoint.SRV, "PTR":
		return string(readName(value))
	default:
	}
	return value
}

// matches compares two record sets of one key. The order of values never counts, and their
// spelling counts unless lenient is set.
func matches(a, b *endpoint.RecordSet, lenient bool) bool {
	values := func(set *endpoint.RecordSet) []string {
		out := slices.Clone(set.Values)
		for i := 0; lenient && i < len(out); i++ {
			out[i] = canonical(set.Type, out[i])
		}
		slices.Sort(out)
		return out
	}
	return a.TTL == b.TTL && samePointee(a.Alias, b.Alias) && samePointee(a.Routing, b.Routing) && slices.Equal(values(a), values(b))
}

func samePointee[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }
