package zoneindex

import "github.com/zonekeel/zonekeel/endpoint"

func (x *Index) Completion(endpoint.Name) (endpoint.Change, bool) { return endpoint.Change{}, false }
