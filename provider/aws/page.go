package aws

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/provider"
)

var (
	errNoNextPage = errors.New("the reply is cut short but does not say where to go on")
	errNoListing  = errors.New("the reply is not a list of record sets")
)

// bodies has buffers for replies. Both decoders copy what they keep.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// listPage makes one request for record sets. The SDK decodes every reply that [scanPage] declines.
func listPage(ctx context.Context, client *route53.Client, input *route53.ListResourceRecordSetsInput) (provider.Page, error) {
	shortcut := &pageShortcut{body: bodies.Get().(*bytes.Buffer)}
	defer bodies.Put(shortcut.body)
	output, err := client.ListResourceRecordSets(ctx, input, route53.WithAPIOptions(shortcut.install))
	switch {
	case err != nil:
		return provider.Page{}, err
	case shortcut.taken:
		return shortcut.page, nil
	default:
		return decodePage(output)
	}
}

// pageShortcut is the middleware that offers a successful reply to [scanPage] before the SDK sees it.
type pageShortcut struct {
	body  *bytes.Buffer
	page  provider.Page
	taken bool
}

func (p *pageShortcut) install(stack *middleware.Stack) error {
	return stack.Deserialize.Add(p, middleware.After)
}

// ID implements [middleware.DeserializeMiddleware].
func (*pageShortcut) ID() string { return "PageShortcut" }

// HandleDeserialize implements [middleware.DeserializeMiddleware].
func (p *pageShortcut) HandleDeserialize(
	ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	response, isHTTP := out.RawResponse.(*smithyhttp.Response)
	if err != nil || !isHTTP || response.StatusCode != http.StatusOK {
		return out, metadata, err
	}
	p.body.Reset()
	if _, err := p.body.ReadFrom(response.Body); err != nil {
		return out, metadata, fmt.Errorf("the reply broke off: %w", err)
	}
	// The body has been read to its end, so a failure to close it loses nothing.
	_ = response.Body.Close()
	p.page, p.taken = scanPage(p.body.Bytes())
	if p.taken {
		// The SDK takes an empty body for an empty result.
		p.body.Reset()
	}
	response.Body = io.NopCloser(p.body)
	return out, metadata, nil
}

// decodePage translates what the SDK has decoded.
func decodePage(output *route53.ListResourceRecordSetsOutput) (provider.Page, error) {
	// The SDK reports no error for a reply that ends before its first element, or that is another document.
	if output.ResourceRecordSets == nil && output.MaxItems == nil {
		return provider.Page{}, errNoListing
	}
	next, err := decodeNext(output)
	if err != nil {
		return provider.Page{}, err
	}
	sets := make([]endpoint.RecordSet, 0, len(output.ResourceRecordSets))
	for i := range output.ResourceRecordSets {
		sets = appendSet(sets, &output.ResourceRecordSets[i])
	}
	return provider.Page{Sets: sets, Next: next}, nil
}

// decodeNext returns where the next page starts, or the zero position after the last page.
func decodeNext(output *route53.ListResourceRecordSetsOutput) (provider.Position, error) {
	if !output.IsTruncated {
		return provider.Position{}, nil
	}
	next := provider.Position{
		Name:          decodeName(sdk.ToString(output.NextRecordName)),
		Type:          endpoint.Type(output.NextRecordType),
		SetIdentifier: sdk.ToString(output.NextRecordIdentifier),
	}
	if next.Name == "" {
		return provider.Position{}, errNoNextPage
	}
	return next, nil
}
