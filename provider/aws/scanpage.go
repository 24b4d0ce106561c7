package aws

import (
	"bytes"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/provider"
)

const (
	listingRoot      = "ListResourceRecordSetsResponse"
	listingNamespace = "https://route53.amazonaws.com/doc/2013-04-01/"
)

// scanPage decodes a complete reply to ListResourceRecordSets that has nothing but the common
// elements, and gives the same page as the SDK would. It declines any other reply.
func scanPage(body []byte) (page provider.Page, ok bool) {
	s := &pageScanner{scanner: scanner{rest: body}}
	if !s.skip(`<?xml version="1.0"?>`) {
		s.skip(`<?xml version="1.0" encoding="UTF-8"?>`)
	}
	s.skipSpace()
	if !s.skip("<" + listingRoot + ` xmlns="` + listingNamespace + `">`) {
		return provider.Page{}, false
	}
	var output route53.ListResourceRecordSetsOutput
	for name := range s.children() {
		switch string(name) {
		case "ResourceRecordSets":
			page.Sets = s.appendSets(page.Sets)
		case "IsTruncated":
			output.IsTruncated = s.boolean()
		case "NextRecordName":
			output.NextRecordName = new(string(s.text()))
		case "NextRecordType":
			output.NextRecordType = types.RRType(s.text())
		case "NextRecordIdentifier":
			output.NextRecordIdentifier = new(string(s.text()))
		case "MaxItems":
			s.number()
		default:
			s.giveUp()
		}
	}
	s.endTag([]byte(listingRoot))
	next, err := decodeNext(&output)
	if s.gaveUp || err != nil || page.Sets == nil {
		return provider.Page{}, false
	}
	page.Next = next
	return page, true
}

// pageScanner reads each record set into the SDK's type, so that both decoders share [appendSet].
// The fields are what that value points to, and are used again for the next set.
type pageScanner struct {
	scanner
	name, recordType, target, targetZone string
	ttl                                  int64
	alias                                types.AliasTarget
	records                              []types.ResourceRecord
}

func (s *pageScanner) appendSets(sets []endpoint.RecordSet) []endpoint.RecordSet {
	if sets == nil {
		sets = make([]endpoint.RecordSet, 0, bytes.Count(s.rest, []byte("</ResourceRecordSet>")))
	}
	for name := range s.children() {
		if string(name) != "ResourceRecordSet" {
			s.giveUp()
		}
		set := s.recordSet()
		sets = appendSet(sets, &set)
	}
	return sets
}

// recordSet reads one record set. The result is valid until the next call.
func (s *pageScanner) recordSet() types.ResourceRecordSet {
	var set types.ResourceRecordSet
	s.alias = types.AliasTarget{}
	s.records = s.records[:0]
	for name := range s.children() {
		switch string(name) {
		case "Name":
			set.Name = s.textInto(&s.name)
		case "Type":
			set.Type = types.RRType(*s.textInto(&s.recordType))
		case "TTL":
			s.ttl = s.number()
			set.TTL = &s.ttl
		case "ResourceRecords":
			s.readRecords()
			set.ResourceRecords = s.records
		case "AliasTarget":
			s.readAlias()
			set.AliasTarget = &s.alias
		case "SetIdentifier":
			set.SetIdentifier = new(string(s.text()))
		case "HealthCheckId":
			set.HealthCheckId = new(string(s.text()))
		case "Weight":
			set.Weight = new(s.number())
		case "Region":
			set.Region = types.ResourceRecordSetRegion(s.text())
		case "Failover":
			set.Failover = types.ResourceRecordSetFailover(s.text())
		case "MultiValueAnswer":
			set.MultiValueAnswer = new(s.boolean())
		default:
			s.giveUp()
		}
	}
	return set
}

func (s *pageScanner) readRecords() {
	for name := range s.children() {
		if string(name) != "ResourceRecord" {
			s.giveUp()
		}
		var record types.ResourceRecord
		for name := range s.children() {
			if string(name) != "Value" {
				s.giveUp()
			}
			record.Value = new(string(s.text()))
		}
		s.records = append(s.records, record)
	}
}

func (s *pageScanner) readAlias() {
	for name := range s.children() {
		switch string(name) {
		case "DNSName":
			s.alias.DNSName = s.textInto(&s.target)
		case "HostedZoneId":
			s.alias.HostedZoneId = s.textInto(&s.targetZone)
		case "EvaluateTargetHealth":
			s.alias.EvaluateTargetHealth = s.boolean()
		default:
			s.giveUp()
		}
	}
}
