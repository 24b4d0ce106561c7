package emulator

import (
	"strings"
	"testing"

	"github.com/miekg/dns"
)

func TestDNS(t *testing.T) {
	s, _ := newZone(t, Options{}, `
		a.x.com A 60 1.1.1.1
		a.x.com TXT 60 "caf\303\251 \"x\"" "two"
		*.w.x.com A 60 2.2.2.2
		deep.empty.w.x.com A 60 3.3.3.3
		c.x.com CNAME 30 a.x.com
		out.x.com CNAME 30 y.com
		x.com A alias a.x.com Z1
		lb.x.com A alias lb.us-east-1.elb.amazonaws.com Z35SXDOTRQ7X7K
		r.x.com A 60 4.4.4.4 [set=b weight=0]
		r.x.com A 60 5.5.5.5 [set=g weight=9]
		f.x.com A 60 6.6.6.6 [set=a failover=SECONDARY]
		f.x.com A 60 7.7.7.7 [set=b failover=PRIMARY health-check=h]
		sub.x.com NS 60 ns.y.com
		big.x.com A 60 `+addresses(100))
	if err := s.AddZone(ZoneConfig{Name: "child.x.com"}).Seed("child.x.com A 60 8.8.8.8"); err != nil {
		t.Fatal(err)
	}
	server, err := s.ListenDNS("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	query := func(network, question string) *dns.Msg {
		name, recordType, _ := strings.Cut(question, " ")
		response, _, err := (&dns.Client{Net: network}).Exchange(new(dns.Msg).SetQuestion(name+".", dns.StringToType[recordType]), server.Addr())
		if err != nil {
			t.Fatal(err)
		}
		return response
	}
	for question, want := range map[string]string{
		"A.x.com A":         "NOERROR A.x.com. 60 IN A 1.1.1.1",
		"a.x.com TXT":       `NOERROR a.x.com. 60 IN TXT "caf\195\169 \"x\"" "two"`,
		"a.x.com AAAA":      "NOERROR x.com. 900 IN SOA",
		"none.x.com A":      "NXDOMAIN x.com. 900 IN SOA",
		"p.q.w.x.com A":     "NOERROR p.q.w.x.com. 60 IN A 2.2.2.2",
		"empty.w.x.com A":   "NOERROR x.com. 900 IN SOA",
		"p.empty.w.x.com A": "NXDOMAIN",
		"c.x.com A":         "NOERROR c.x.com. 30 IN CNAME a.x.com. a.x.com. 60 IN A 1.1.1.1",
		"out.x.com A":       "NOERROR out.x.com. 30 IN CNAME y.com.",
		"x.com A":           "NOERROR x.com. 60 IN A 1.1.1.1",
		"lb.x.com A":        "NOERROR lb.x.com. 60 IN A 203.0.113.",
		"r.x.com A":         "NOERROR r.x.com. 60 IN A 5.5.5.5",
		"f.x.com A":         "NOERROR f.x.com. 60 IN A 7.7.7.7",
		"p.sub.x.com A":     "NOERROR sub.x.com. 60 IN NS ns.y.com.",
		"child.x.com A":     "NOERROR child.x.com. 60 IN A 8.8.8.8",
		"y.com A":           "REFUSED",
	} {
		for _, network := range []string{"udp", "tcp"} {
			response := query(network, question)
			got := dns.RcodeToString[response.Rcode]
			for _, rr := range append(response.Answer, response.Ns...) {
				got += " " + strings.ReplaceAll(rr.String(), "\t", " ")
			}
			if !strings.HasPrefix(got, want) {
				t.Errorf("%s over %s: got %s, want %s", question, network, got, want)
			}
		}
	}
	if !query("udp", "big.x.com A").Truncated || len(query("tcp", "big.x.com A").Answer) != 100 {
		t.Error("a large answer must be truncated over UDP and whole over TCP")
	}
}
