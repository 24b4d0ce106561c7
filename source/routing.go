package source

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

var (
	zoneIDPattern  = regexp.MustCompile(`^[\w-]{1,32}$`)
	degreesPattern = regexp.MustCompile(`^[-+]?\d{1,3}(\.\d*)?$`)
)

// routingParser gathers the aws- keys into a routing policy, and remembers the first mistake.
type routingParser struct {
	endpoint.Routing
	// policyKey is the key that chose the policy.
	policyKey string
	err       error
}

// read reports whether the key is known.
func (r *routingParser) read(key, value string) bool {
	var policy endpoint.RoutingPolicy
	switch key {
	case "aws-health-check-id":
		r.HealthCheckID = value
		return true
	case "aws-weight":
		policy, r.Weight = endpoint.Weighted, int64(r.number(key, value, 0, 255))
	case "aws-region":
		policy, r.Region = endpoint.Latency, strings.ToLower(value)
	case "aws-failover":
		policy, r.Failover = endpoint.Failover, strings.ToUpper(value)
	case "aws-multi-value-answer":
		policy = endpoint.MultiValue
	case "aws-geolocation-continent-code":
		policy, r.Continent = endpoint.Geolocation, strings.ToUpper(value)
	case "aws-geolocation-country-code":
		policy, r.Country = endpoint.Geolocation, strings.ToUpper(value)
	case "aws-geolocation-subdivision-code":
		policy, r.Subdivision = endpoint.Geolocation, strings.ToUpper(value)
	case "aws-geoproximity-region":
		policy, r.Region = endpoint.Geoproximity, strings.ToLower(value)
	case "aws-geoproximity-local-zone-group":
		policy, r.LocalZoneGroup = endpoint.Geoproximity, value
	case "aws-geoproximity-bias":
		policy, r.Bias = endpoint.Geoproximity, r.number(key, value, -99, 99)
	case "aws-geoproximity-coordinates":
		policy = endpoint.Geoproximity
		r.coordinates(key, value)
	default:
		return false
	}
	if r.Policy != endpoint.Simple && r.Policy != policy {
		r.fail(errors.New(r.policyKey + " and " + key + " belong to different routing policies"))
	}
	r.Policy, r.policyKey = policy, key
	return true
}

func (r *routingParser) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *routingParser) number(key, value string, least, most int64) int32 {
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil || n < least || n > most {
		r.fail(fmt.Errorf("%s %s is not a whole number from %d to %d", key, endpoint.Quote(value), least, most))
	}
	return int32(n)
}

func (r *routingParser) coordinates(key, value string) {
	latitude, longitude, _ := strings.Cut(value, ",")
	r.Latitude, r.Longitude = strings.TrimSpace(latitude), strings.TrimSpace(longitude)
	within := func(text string, limit float64) bool {
		degrees, _ := strconv.ParseFloat(text, 64)
		return degreesPattern.MatchString(text) && math.Abs(degrees) <= limit
	}
	if !within(r.Latitude, 90) || !within(r.Longitude, 180) {
		r.fail(fmt.Errorf("%s %s is not LATITUDE,LONGITUDE within 90 and 180 degrees", key, endpoint.Quote(value)))
	}
}

func (r *routingParser) zoneID(pair endpoint.Label) string {
	text := strings.TrimSpace(pair.Value)
	id := strings.TrimPrefix(text, "/hostedzone/")
	if text != "" && !zoneIDPattern.MatchString(id) {
		r.fail(fmt.Errorf("%s %s is not a hosted zone id", pair.Key, endpoint.Quote(pair.Value)))
	}
	return id
}

func (r *routingParser) finish() (*endpoint.Routing, error) {
	if r.err != nil || r.Routing == (endpoint.Routing{}) {
		return nil, r.err
	}
	routing := r.Routing
	if routing.Continent != "" {
		routing.Country, routing.Subdivision = "", ""
	}
	return &routing, routing.Validate()
}
