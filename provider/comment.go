package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Comment says, in at most the given number of bytes of printable ASCII, who sends the batch that is
// being sent with ctx, and for which objects. A back end may pass it on to its audit log. Like
// [BeforeAttempt] it works through any wrapper, and with any other context it returns "".
func Comment(ctx context.Context, longest int) string {
	c, ok := ctx.Value(batchCheckKey{}).(*batchCheck)
	if !ok {
		return ""
	}
	comment := "zonekeel"
	if c.owner != "" {
		comment += " owner=" + printable(c.owner)
	}
	objects := objectsOf(c.batch)
	for i, object := range objects {
		longer := comment + " " + printable(object)
		if len(longer+andMore(len(objects)-i-1)) > longest {
			comment += andMore(len(objects) - i)
			break
		}
		comment = longer
	}
	return comment[:min(len(comment), longest)]
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", n)
}

func objectsOf(batch []*write) []string {
	var objects []string
	for _, w := range batch {
		for _, m := range w.members {
			for _, rc := range m.Change.Records {
				if rc.Origin != nil && rc.Origin.Resource != "" {
					objects = append(objects, rc.Origin.Resource)
				}
			}
		}
	}
	slices.Sort(objects)
	return slices.Compact(objects)
}

func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' {
			return '?'
		}
		return c
	}, text)
}

// NoteChangeID tells the journal the back end's id for the batch that is being sent with ctx.
func NoteChangeID(ctx context.Context, id string) {
	if c, ok := ctx.Value(batchCheckKey{}).(*batchCheck); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changeID = id
	}
}
