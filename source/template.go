package source

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

// The limits of one template on one object. A step is a write, a round of a loop or a call of a template.
const (
	maxTemplateOutput = 64 << 10
	maxTemplateSteps  = 10000
)

var (
	errTemplateOutput = fmt.Errorf("it gives more than %d bytes", maxTemplateOutput)
	errTemplateSteps  = fmt.Errorf("it takes more than %d steps", maxTemplateSteps)
)

// templates holds the three kinds of template for each source, since isSource depends on the source.
type templates struct{ bySource map[string]templateSet }

type templateSet struct{ names, targets, pairs *template.Template }

// rendered is what the templates give for one object. They run as the object arrives, so that
// the whole object never has to be kept.
type rendered struct{ names, targets, pairs output }

type output struct {
	values  []string
	failure string
}

func parseTemplates(o TemplateOptions, sources []string) (*templates, error) {
	t := &templates{map[string]templateSet{}}
	for _, source := range sources {
		var set templateSet
		var err error
		if set.names, err = parseTemplate("--fqdn-template", o.FQDN, source); err != nil {
			return nil, err
		}
		if set.targets, err = parseTemplate("--target-template", o.Target, source); err != nil {
			return nil, err
		}
		if set.pairs, err = parseTemplate("--fqdn-target-template", o.FQDNTarget, source); err != nil {
			return nil, err
		}
		t.bySource[source] = set
	}
	return t, nil
}

func parseTemplate(flag string, texts []string, source string) (*template.Template, error) {
	t, err := template.New(flag).Funcs(templateFuncs(source)).Parse(strings.Join(texts, ","))
	if err != nil {
		return nil, err
	}
	for _, part := range t.Templates() {
		meter(part.Root)
	}
	return t, nil
}

// meter starts every block with an empty write. The writer then sees, and can stop, even a loop
// or a recursion that prints nothing.
func meter(block *parse.ListNode) {
	if block == nil || len(block.Nodes) == 0 && block.Pos == 0 {
		return
	}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		meter(branch.List)
		meter(branch.ElseList)
	}
	block.Nodes = slices.Insert(block.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText}))
}

type meteredWriter struct {
	text  strings.Builder
	steps int
}

func (w *meteredWriter) Write(data []byte) (int, error) {
	if w.steps++; w.steps > maxTemplateSteps {
		return 0, errTemplateSteps
	}
	if w.text.Len()+len(data) > maxTemplateOutput {
		return 0, errTemplateOutput
	}
	return w.text.Write(data)
}

// render returns nil if the templates give no name and no error.
func (t *templates) render(source string, o object) *rendered {
	set := t.bySource[source]
	names, pairs := execute(set.names, o), execute(set.pairs, o)
	if names.empty() && pairs.empty() {
		return nil
	}
	return &rendered{names, execute(set.targets, o), pairs}
}

func (o output) empty() bool { return len(o.values) == 0 && o.failure == "" }

func execute(t *template.Template, o object) output {
	if t == nil || t.Tree == nil || len(t.Root.Nodes) == 0 {
		return output{}
	}
	var w meteredWriter
	if err := t.Execute(&w, o); err != nil {
		return output{failure: t.Name() + " failed: " + strings.TrimPrefix(err.Error(), "template: "+t.Name()+":")}
	}
	var values []string
	for part := range strings.FieldsFuncSeq(w.text.String(), func(r rune) bool { return r == ',' || r == '\n' }) {
		if part = strings.TrimSuffix(strings.TrimSpace(part), "."); part != "" {
			values = append(values, part)
		}
	}
	return output{values: values}
}

func templateFuncs(source string) template.FuncMap {
	// A variable that feeds on its own value could outgrow memory with no write at all.
	bounded := func(text string) (string, error) {
		if len(text) > maxTemplateOutput {
			return "", errTemplateOutput
		}
		return text, nil
	}
	return template.FuncMap{
		"contains": strings.Contains, "trimPrefix": strings.TrimPrefix, "trimSuffix": strings.TrimSuffix,
		"trim": strings.TrimSpace, "toLower": strings.ToLower,
		"print":    func(args ...any) (string, error) { return bounded(fmt.Sprint(args...)) },
		"println":  func(args ...any) (string, error) { return bounded(fmt.Sprintln(args...)) },
		"printf":   func(format string, args ...any) (string, error) { return bounded(fmt.Sprintf(format, args...)) },
		"html":     func(args ...any) (string, error) { return bounded(template.HTMLEscaper(args...)) },
		"js":       func(args ...any) (string, error) { return bounded(template.JSEscaper(args...)) },
		"urlquery": func(args ...any) (string, error) { return bounded(template.URLQueryEscaper(args...)) },
		"replace": func(old, with, text string) (string, error) {
			if len(text)+strings.Count(text, old)*(len(with)-len(old)) > maxTemplateOutput {
				return "", errTemplateOutput
			}
			return strings.ReplaceAll(text, old, with), nil
		},
		"isIPv4": func(text string) bool {
			ip, _ := netip.ParseAddr(text)
			return ip.Is4()
		},
		"isIPv6": isIPv6,
		"hasKey": func(set map[string]string, key string) bool {
			_, ok := set[key]
			return ok
		},
		"fromJson": func(text string) (value any) {
			if json.Unmarshal([]byte(text), &value) != nil {
				return nil
			}
			return value
		},
		"isSource": func(name string) (bool, error) {
			if name = strings.ToLower(name); !slices.Contains(Names(), name) {
				return false, fmt.Errorf("%q is not a source", name)
			}
			return name == source, nil
		},
	}
}

func isIPv6(text string) bool {
	ip, _ := netip.ParseAddr(text)
	return ip.Is6()
}
