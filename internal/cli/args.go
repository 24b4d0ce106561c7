package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

const (
	keyFlag = "txt-encrypt-aes-key"
	// maxArgumentFiles stops a file that includes itself.
	maxArgumentFiles = 100
)

// settings are the values that were given for the controller's flags, by name and as typed.
type settings map[string][]string

// parser reads the arguments of one command.
type parser struct {
	command command
	app     *kingpin.Application
	run     runFunc
	// own are the command's flags, and shared the controller's.
	own    []*kingpin.FlagModel
	shared *flagSet
	given  settings
}

func newParser(cmd command) *parser {
	p := &parser{command: cmd, shared: &flagSet{}, given: settings{}}
	p.app = kingpin.New("zonekeel", cmd.summary).Terminate(nil).UsageWriter(io.Discard).ErrorWriter(io.Discard)
	builtIn := len(p.app.Model().Flags)
	p.run = cmd.define(p.app)
	p.own = p.app.Model().Flags[builtIn:]
	if !cmd.standalone {
		p.shared = defaultConfig().flags()
	}
	for _, f := range p.shared.all() {
		p.app.Flag(f.name, f.help).SetValue(&recorder{flag: f, given: p.given})
	}
	return p
}

// recorder is a [kingpin.Value] that only takes notes, so that flags from several places can be
// merged before any is interpreted.
type recorder struct {
	flag  *flag
	given settings
}

func (r *recorder) Set(text string) error {
	r.given[r.flag.name] = append(r.given[r.flag.name], text)
	return nil
}

func (r *recorder) String() string     { return "" }
func (r *recorder) IsBoolFlag() bool   { return r.flag.isBool() }
func (r *recorder) IsCumulative() bool { return r.flag.repeatable }

// parse sets the command's own flags, and returns the controller's.
func (p *parser) parse(args []string, env environment) (settings, error) {
	plain, err := p.normalize(args)
	if err == nil {
		_, err = p.app.Parse(plain)
	}
	if err != nil {
		return nil, hideSecrets(err, args)
	}
	for _, f := range p.shared.all() {
		text := env(f.variable())
		if _, given := p.given[f.name]; given || text == "" {
			continue
		}
		p.given[f.name] = []string{text}
		if f.repeatable {
			p.given[f.name] = strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
		}
	}
	return p.given, nil
}

// normalize rewrites what kingpin does not take: --x=true, and a value such as "-" or "-own" in an
// argument of its own.
func (p *parser) normalize(args []string) (plain []string, err error) {
	known := slices.Clone(p.own)
	for _, f := range p.shared.all() {
		known = append(known, p.app.GetFlag(f.name).Model())
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, hasValue := strings.Cut(arg, "=")
		f, negated := findFlag(known, name)
		switch {
		case arg == "--":
			return append(plain, args[i:]...), nil
		case strings.Contains(value, "--"+keyFlag):
			// As part of an owner id, the key would even be published.
			return nil, fmt.Errorf("--%s shares an argument with another flag: give each its own", keyFlag)
		case f == nil && strings.HasPrefix(arg, "--"):
			return nil, unknownFlag(name, known)
		case f == nil:
		case f.IsBoolFlag() && hasValue:
			on, err := strconv.ParseBool(value)
			if err != nil {
				return nil, fmt.Errorf("%s takes true or false, not %q", name, value)
			}
			arg = boolArgument(f.Name, on != negated)
		case f.IsBoolFlag():
		case hasValue:
			arg = "--" + f.Name + "=" + value
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "--"):
			i++
			arg = "--" + f.Name + "=" + args[i]
		}
		plain = append(plain, arg)
	}
	return plain, nil
}

func boolArgument(name string, on bool) string {
	if on {
		return "--" + name
	}
	return "--no-" + name
}

func findFlag(known []*kingpin.FlagModel, arg string) (found *kingpin.FlagModel, negated bool) {
	for _, f := range known {
		if arg == "--"+f.Name || f.Short != 0 && arg == "-"+string(f.Short) {
			return f, false
		}
		if f.IsBoolFlag() && arg == "--no-"+f.Name {
			found, negated = f, true
		}
	}
	return found, negated
}

func unknownFlag(arg string, known []*kingpin.FlagModel) error {
	if words := strings.Fields(arg); len(words) > 1 {
		return fmt.Errorf("%s is followed by a space within one argument: write %[1]s=VALUE", words[0])
	}
	var names []string
	for _, f := range known {
		names = append(names, "--"+f.Name)
	}
	return fmt.Errorf("unknown flag %s%s", arg, suggest(arg, names, "; see --help-all"))
}

// suggest names the candidate that a typing slip would turn into word, or else returns otherwise.
func suggest(word string, candidates []string, otherwise string) string {
	limit := min(len(word)/2, 3)
	for _, candidate := range candidates {
		if d := editDistance(word, candidate); d <= limit {
			limit, otherwise = d-1, "; did you mean "+candidate+"?"
		}
	}
	return otherwise
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

var secretFlag = regexp.MustCompile(`(?is)(?:key|password|secret|token|external-id)\b[=\s@]*(.*)`)

// hideSecrets covers whatever follows a flag that takes a secret, since an error about a mistyped
// command line would repeat it.
func hideSecrets(err error, args []string) error {
	text := err.Error()
	for i, arg := range args {
		match := secretFlag.FindStringSubmatch(arg)
		if match == nil {
			continue
		}
		secret := match[1]
		if secret == "" && i+1 < len(args) && (arg == "--"+keyFlag || !strings.HasPrefix(args[i+1], "--")) {
			secret = strings.TrimPrefix(args[i+1], "@")
		}
		if secret = strings.Trim(secret, "= "); len(secret) >= 8 {
			quoted := strconv.Quote(secret)
			text = strings.NewReplacer(secret, "[hidden]", quoted[1:len(quoted)-1], "[hidden]").Replace(text)
		}
	}
	return errors.New(text)
}

// expandFiles replaces each @FILE by that file's lines.
func expandFiles(args []string) ([]string, error) {
	for range maxArgumentFiles {
		i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "@") })
		if i < 0 {
			return args, nil
		}
		lines, err := kingpin.ExpandArgsFromFile(args[i][1:])
		if err != nil {
			return nil, hideSecrets(err, args)
		}
		args = slices.Concat(args[:i], lines, args[i+1:])
	}
	return nil, fmt.Errorf("more than %d argument files: does one include itself?", maxArgumentFiles)
}

// chooseCommand takes the command's name out of the arguments. The controller's flags may precede it.
func chooseCommand(args []string) (command, []string, error) {
	all, shared := commands(), defaultConfig().flags()
	for i := 0; i < len(args); i++ {
		if strings.HasPrefix(args[i], "-") {
			f := shared.find(strings.TrimPrefix(strings.TrimPrefix(args[i], "--"), "no-"))
			isSwitch := f != nil && f.isBool() || hasAny(args[i:i+1], "-h", "--help", "--help-all", "--help-long", "--version")
			if !isSwitch && !strings.Contains(args[i], "=") {
				i++
			}
			continue
		}
		rest := slices.Concat(args[:i], args[i+1:])
		if args[i] == "help" {
			return chooseCommand(append(rest, "--help"))
		}
		var names []string
		for _, cmd := range all {
			if names = append(names, cmd.name); cmd.name == args[i] {
				return cmd, rest, nil
			}
		}
		return command{}, nil, hideSecrets(fmt.Errorf("unknown command %q%s", args[i], suggest(args[i], names, "; see --help")), args)
	}
	return all[0], args, nil
}

func hasAny(args []string, wanted ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(wanted, arg) })
}
