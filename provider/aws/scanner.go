package aws

import (
	"bytes"
	"iter"
	"strconv"
)

// scanner reads the plainest XML: elements with no attributes, which hold other elements or printable
// ASCII text. At anything else it gives up, valid or not, and all that it has returned is then void.
type scanner struct {
	rest   []byte
	gaveUp bool
	// unescaped is room for a text that has entities.
	unescaped []byte
}

func (s *scanner) giveUp() {
	s.gaveUp = true
	s.rest = nil
}

// skip passes over the given text if it comes next, and reports whether it did.
func (s *scanner) skip(text string) bool {
	if len(s.rest) < len(text) || string(s.rest[:len(text)]) != text {
		return false
	}
	s.rest = s.rest[len(text):]
	return true
}

func (s *scanner) skipSpace() {
	for len(s.rest) > 0 && (s.rest[0] == ' ' || s.rest[0] == '\n' || s.rest[0] == '\t' || s.rest[0] == '\r') {
		s.rest = s.rest[1:]
	}
}

// children yields the name of each element up to the next end tag. The caller reads the element's
// content, and gives up at a name that it does not know.
func (s *scanner) children() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			name, found := s.startTag()
			if !found || !yield(name) {
				return
			}
			s.endTag(name)
		}
	}
}

// startTag reads a start tag, if one comes next.
func (s *scanner) startTag() (name []byte, found bool) {
	s.skipSpace()
	if len(s.rest) < 2 || s.rest[0] != '<' || s.rest[1] == '/' {
		return nil, false
	}
	end := bytes.IndexByte(s.rest, '>')
	if end < 0 {
		s.giveUp()
		return nil, false
	}
	name = s.rest[1:end]
	s.rest = s.rest[end+1:]
	return name, true
}

func (s *scanner) endTag(name []byte) {
	if !s.skip("</") || !bytes.HasPrefix(s.rest, name) {
		s.giveUp()
		return
	}
	s.rest = s.rest[len(name):]
	if !s.skip(">") {
		s.giveUp()
	}
}

// text reads the text up to the next tag. The result is valid until the next call.
func (s *scanner) text() []byte {
	s.unescaped = s.unescaped[:0]
	for {
		length := lengthOfLiteral(s.rest)
		s.unescaped = append(s.unescaped, s.rest[:length]...)
		s.rest = s.rest[length:]
		if len(s.rest) == 0 || s.rest[0] != '&' {
			return s.unescaped
		}
		s.unescaped = append(s.unescaped, s.entity())
	}
}

// lengthOfLiteral counts the characters at the start of a text that stand for themselves.
func lengthOfLiteral(text []byte) int {
	for i, c := range text {
		if c < ' ' || c > '~' || c == '<' || c == '>' || c == '&' {
			return i
		}
	}
	return len(text)
}

func (s *scanner) entity() byte {
	switch {
	case s.skip("&quot;"), s.skip("&#34;"):
		return '"'
	case s.skip("&apos;"), s.skip("&#39;"):
		return '\''
	case s.skip("&amp;"):
		return '&'
	case s.skip("&lt;"):
		return '<'
	case s.skip("&gt;"):
		return '>'
	default:
		s.giveUp()
		return 0
	}
}

// textInto reads a text into a variable, and returns its address. It allocates nothing if the
// variable has that text already.
func (s *scanner) textInto(variable *string) *string {
	if text := s.text(); string(text) != *variable {
		*variable = string(text)
	}
	return variable
}

func (s *scanner) number() int64 {
	n, err := strconv.ParseInt(string(s.text()), 10, 64)
	if err != nil {
		s.giveUp()
	}
	return n
}

func (s *scanner) boolean() bool {
	truth, err := strconv.ParseBool(string(s.text()))
	if err != nil {
		s.giveUp()
	}
	return truth
}
