package kube

// cursor says which page of a list to ask for.
type cursor struct {
	// token is empty for the first page.
	token string
	limit int
}

// pagesFor returns how many pages of PageSize so many objects fill. It measures what a list costs the server.
func (l Limits) pagesFor(objects int) int { return 1 + max(objects-1, 0)/l.PageSize }

func (l Limits) firstPage() cursor { return cursor{limit: l.PageSize} }

// pageAfter returns the cursor that follows a page. It expects the next objects to be as large as that page's.
func (l Limits) pageAfter(p page) cursor {
	size := 0
	for _, item := range p.items {
		size += len(item)
	}
	fitting := int(float64(len(p.items)) * float64(l.PageBytes) / float64(max(size, 1)))
	return cursor{token: p.Continue, limit: max(l.PageSize, min(fitting, l.MaxPageSize))}
}
