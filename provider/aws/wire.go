package aws

import (
	"fmt"
	"strconv"
	"strings"
	"unique"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonekeel/zonekeel/endpoint"
)

// plain reports the characters that Route 53 lists without an octal escape, and the backslash.
func plain(c rune) bool {
	return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '_' || c == '.' || c == '\\'
}

// decodeName leaves a dot or backslash inside a label escaped. Decoded, such a name would be
// mistaken for another one.
func decodeName(text string) endpoint.Name {
	text = strings.TrimSuffix(text, ".")
	if !strings.ContainsFunc(text, func(c rune) bool { return c == '\\' || !plain(c) }) {
		return endpoint.Name(text)
	}
	name := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+3 < len(text) {
			code, err := strconv.ParseUint(text[i+1:i+4], 8, 8)
			if err == nil && code != '.' && code != '\\' {
				c = byte(code)
				i += 3
			}
		}
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		name = append(name, c)
	}
	return endpoint.Name(name)
}

func encodeName(name endpoint.Name) string {
	var b strings.Builder
	b.Grow(len(name) + 4)
	for _, c := range []byte(name) {
		if plain(rune(c)) {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\%03o`, c)
		}
	}
	b.WriteByte('.')
	return b.String()
}

// appendSet appends a listed set. It shares equal strings, since the sets of large zones stay in memory.
func appendSet(sets []endpoint.RecordSet, in *types.ResourceRecordSet) []endpoint.RecordSet {
	var previous endpoint.RecordSet
	if len(sets) > 0 {
		previous = sets[len(sets)-1]
	}
	set := endpoint.RecordSet{
		Name:    reuse(decodeName(sdk.ToString(in.Name)), previous.Name),
		Type:    unique.Make(endpoint.Type(in.Type)).Value(),
		TTL:     sdk.ToInt64(in.TTL),
		Routing: decodeRouting(in),
	}
	if len(in.ResourceRecords) > 0 {
		set.Values = make([]string, len(in.ResourceRecords))
		for i, record := range in.ResourceRecords {
			set.Values[i] = sdk.ToString(record.Value)
		}
	}
	if alias := in.AliasTarget; alias != nil {
		set.Alias = &endpoint.Alias{
			Target:               decodeName(sdk.ToString(alias.DNSName)),
			ZoneID:               unique.Make(sdk.ToString(alias.HostedZoneId)).Value(),
			EvaluateTargetHealth: alias.EvaluateTargetHealth,
		}
		if previous.Alias != nil {
			set.Alias.Target = reuse(set.Alias.Target, previous.Alias.Target)
		}
	}
	return append(sets, set)
}

// reuse returns name. If other is equal it returns that, so that only one copy stays in memory.
func reuse(name, other endpoint.Name) endpoint.Name {
	if name == other {
		return other
	}
	return name
}

func decodeRouting(in *types.ResourceRecordSet) *endpoint.Routing {
	r := endpoint.Routing{SetIdentifier: sdk.ToString(in.SetIdentifier), HealthCheckID: sdk.ToString(in.HealthCheckId)}
	switch {
	case in.TrafficPolicyInstanceId != nil || in.CidrRoutingConfig != nil || in.AZAffinity != nil:
		r.Policy = endpoint.Unsupported
	case in.Weight != nil:
		r.Policy = endpoint.Weighted
		r.Weight = *in.Weight
	case in.Region != "":
		r.Policy = endpoint.Latency
		r.Region = string(in.Region)
	case in.Failover != "":
		r.Policy = endpoint.Failover
		r.Failover = string(in.Failover)
	case in.GeoLocation != nil:
		g := in.GeoLocation
		r.Policy = endpoint.Geolocation
		r.Continent = sdk.ToString(g.ContinentCode)
		r.Country = sdk.ToString(g.CountryCode)
		r.Subdivision = sdk.ToString(g.SubdivisionCode)
	case in.GeoProximityLocation != nil:
		g := in.GeoProximityLocation
		r.Policy = endpoint.Geoproximity
		r.Region = sdk.ToString(g.AWSRegion)
		r.LocalZoneGroup = sdk.ToString(g.LocalZoneGroup)
		r.Bias = sdk.ToInt32(g.Bias)
		if g.Coordinates != nil {
			r.Latitude = sdk.ToString(g.Coordinates.Latitude)
			r.Longitude = sdk.ToString(g.Coordinates.Longitude)
		}
	case sdk.ToBool(in.MultiValueAnswer):
		r.Policy = endpoint.MultiValue
	case r.SetIdentifier != "":
		r.Policy = endpoint.Unsupported // one that is newer than the SDK
	case r.HealthCheckID == "":
		return nil
	}
	return new(r)
}

func encodeSet(set *endpoint.RecordSet) *types.ResourceRecordSet {
	out := &types.ResourceRecordSet{Name: sdk.String(encodeName(set.Name)), Type: types.RRType(set.Type)}
	if alias := set.Alias; alias != nil {
		out.AliasTarget = &types.AliasTarget{
			DNSName:              sdk.String(encodeName(alias.Target)),
			HostedZoneId:         &alias.ZoneID,
			EvaluateTargetHealth: alias.EvaluateTargetHealth,
		}
	} else {
		out.TTL = &set.TTL
		for i := range set.Values {
			out.ResourceRecords = append(out.ResourceRecords, types.ResourceRecord{Value: &set.Values[i]})
		}
	}
	if set.Routing != nil {
		encodeRouting(set.Routing, out)
	}
	return out
}

func encodeRouting(r *endpoint.Routing, out *types.ResourceRecordSet) {
	out.SetIdentifier = optional(r.SetIdentifier)
	out.HealthCheckId = optional(r.HealthCheckID)
	switch r.Policy {
	case endpoint.Weighted:
		out.Weight = &r.Weight
	case endpoint.Latency:
		out.Region = types.ResourceRecordSetRegion(r.Region)
	case endpoint.Failover:
		out.Failover = types.ResourceRecordSetFailover(r.Failover)
	case endpoint.Geolocation:
		out.GeoLocation = &types.GeoLocation{
			ContinentCode: optional(r.Continent), CountryCode: optional(r.Country), SubdivisionCode: optional(r.Subdivision),
		}
	case endpoint.Geoproximity:
		out.GeoProximityLocation = &types.GeoProximityLocation{
			AWSRegion: optional(r.Region), LocalZoneGroup: optional(r.LocalZoneGroup), Bias: &r.Bias,
		}
		if r.Latitude != "" || r.Longitude != "" {
			out.GeoProximityLocation.Coordinates = &types.Coordinates{Latitude: &r.Latitude, Longitude: &r.Longitude}
		}
	case endpoint.MultiValue:
		out.MultiValueAnswer = sdk.Bool(true)
	case endpoint.Simple, endpoint.Unsupported:
	}
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
