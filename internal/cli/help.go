package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

const (
	helpWidth  = 100
	helpIndent = 30
)

// help lists the common flags, or with all every flag.
func (p *parser) help(all bool) string {
	var b strings.Builder
	isDefault := p.command.name == commands()[0].name
	if isDefault {
		b.WriteString("zonekeel keeps AWS Route 53 equal to what a Kubernetes cluster asks for.\n\nUsage: zonekeel [COMMAND] [FLAGS]\n\nCommands:\n")
		for _, cmd := range commands() {
			fmt.Fprintf(&b, "  %-12s%s\n", cmd.name, cmd.summary)
		}
	} else {
		p.writeOwnHelp(&b)
	}
	if p.command.standalone {
		return b.String()
	}
	if !all && !isDefault {
		return b.String() + "\nThe controller's flags apply too: --help-all lists them.\n"
	}
	for _, g := range p.shared.groups {
		writeFlags(&b, g.title, slices.DeleteFunc(slices.Clone(g.flags), func(f *flag) bool { return f.ignored || !all && !f.common }))
	}
	if all {
		b.WriteString("\nThe cache flags of external-dns, and those of its other providers, are accepted and ignored.\n")
	} else {
		b.WriteString("\n--help-all lists every flag, COMMAND --help those of a command, and --version the version.\n")
	}
	b.WriteString("A flag that ends in ... can be repeated. --no-NAME turns a switch off. Each flag can be set in the\n" +
		"environment: --txt-owner-id is EXTERNAL_DNS_TXT_OWNER_ID. @FILE reads arguments, one a line.\n")
	return b.String()
}

func (p *parser) writeOwnHelp(b *strings.Builder) {
	fmt.Fprintf(b, "Usage: %s\n\n%s\n", p.synopsis(), wrap(p.command.summary, 0))
	if p.command.details != "" {
		fmt.Fprintf(b, "\n%s\n", wrap(p.command.details, 0))
	}
	if args := p.app.Model().Args; len(args) > 0 {
		b.WriteString("\nArguments:\n")
		for _, arg := range args {
			writeEntry(b, strings.ToUpper(arg.Name), arg.Help)
		}
	}
	writeFlags(b, "Flags", p.ownFlags())
}

func (p *parser) synopsis() string {
	line := "zonekeel " + p.command.name
	if len(p.own) > 0 || !p.command.standalone {
		line += " [FLAGS]"
	}
	for _, arg := range p.app.Model().Args {
		if arg.Required {
			line += " " + strings.ToUpper(arg.Name)
		} else {
			line += " [" + strings.ToUpper(arg.Name) + "]"
		}
	}
	return line
}

// ownFlags describes the command's flags in the manner of the controller's.
func (p *parser) ownFlags() (flags []*flag) {
	for _, model := range p.own {
		if !model.Hidden {
			flags = append(flags, describe(model))
		}
	}
	return flags
}

func describe(model *kingpin.FlagModel) *flag {
	f := &flag{name: model.Name, short: model.Short, help: model.Help, preset: strings.Join(model.Default, " ")}
	if !model.IsBoolFlag() {
		f.placeholder = cmp.Or(model.PlaceHolder, strings.ToUpper(model.Name))
	}
	if value, ok := model.Value.(interface{ IsCumulative() bool }); ok {
		f.repeatable = value.IsCumulative()
	}
	return f
}

func (f *flag) usage() string {
	usage := "--" + f.name
	if f.short != 0 {
		usage = "-" + string(f.short) + ", " + usage
	}
	if !f.isBool() {
		usage += "=" + f.placeholder
	}
	if f.repeatable {
		usage += " ..."
	}
	return usage
}

func (f *flag) description() string {
	if len(f.choices) < 2 {
		return f.help
	}
	return f.help + " Values: " + strings.Join(f.choices, ", ") + "."
}

func writeFlags(b *strings.Builder, title string, flags []*flag) {
	if len(flags) > 0 {
		fmt.Fprintf(b, "\n%s:\n", title)
	}
	for _, f := range flags {
		text := f.description()
		if f.preset != "" {
			text += " Default: " + f.preset + "."
		}
		writeEntry(b, f.usage(), text)
	}
}

func writeEntry(b *strings.Builder, term, text string) {
	if term = "  " + term; len(term) > helpIndent-2 {
		b.WriteString(term + "\n")
		term = ""
	}
	fmt.Fprintf(b, "%-*s%s\n", helpIndent, term, wrap(text, helpIndent))
}

// wrap breaks the lines of a text that starts at the given column. Indented lines are examples, and stay whole.
func wrap(text string, indent int) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		for len(line) > helpWidth-indent && line[0] != ' ' {
			cut := strings.LastIndexByte(line[:helpWidth-indent+1], ' ')
			if cut < 0 {
				break
			}
			lines, line = append(lines, line[:cut]), line[cut+1:]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}
