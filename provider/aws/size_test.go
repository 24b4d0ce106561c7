package aws_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/provider/aws"
)

func TestFullBatchOfAliasesFitsWhetherOrNotTheirTargetsCount(t *testing.T) {
	var writes [][]endpoint.Edit
	for i := range 1000 {
		alias := set(t, fmt.Sprintf("n%d.x.com A alias %s.y.com ZOTHER", i, strings.Repeat("a", 60)))
		writes = append(writes, []endpoint.Edit{{New: alias}})
	}
	for _, counted := range []bool{false, true} {
		server, zone := newServer(emulator.Options{CountAliasTargets: counted})
		p := inMemory(t, server, aws.Options{})
		n := p.Fit(writes)
		must(t, p.Apply(t.Context(), zoneID, slices.Concat(writes[:n]...)))
		equal(t, "record sets", len(zone.Lines()), 32000/67)
	}
}
