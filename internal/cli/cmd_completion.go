package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

func completionCommand() command {
	return command{
		name:    "completion",
		summary: "Print a completion script for bash, zsh or fish.",
		details: "Load it in the shell's start-up file:\n\n  source <(zonekeel completion bash)\n" +
			"  source <(zonekeel completion zsh)\n  zonekeel completion fish | source",
		standalone: true,
		define: func(app *kingpin.Application) runFunc {
			shell := app.Arg("shell", "bash, zsh or fish.").Required().Enum("bash", "zsh", "fish")
			return func(ctx context.Context, inv *invocation) error { return printText(completionScript(*shell))(ctx, inv) }
		},
	}
}

// completeArgument is how the scripts ask for candidates. The words up to the cursor follow it.
const completeArgument = "__complete"

// completionScript falls back on file names where zonekeel offers nothing.
func completionScript(shell string) string {
	switch shell {
	case "bash":
		// Bash splits words at "=", so the line is split anew, and only the part after it is offered.
		return `_zonekeel() {
	local line="${COMP_LINE:0:COMP_POINT}" words
	read -ra words <<<"$line"
	[[ $line == *" " ]] && words+=("")
	local IFS=$'\n'
	COMPREPLY=($("$1" __complete "${words[@]:1}" 2>/dev/null))
	[[ $COMP_WORDBREAKS == *=* ]] && COMPREPLY=("${COMPREPLY[@]#*=}")
	return 0
}
complete -o default -F _zonekeel zonekeel
`
	case "zsh":
		return `#compdef zonekeel
_zonekeel() {
	local -a found
	found=(${(f)"$("${words[1]}" __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#found )); then
		compadd -- "${found[@]}"
	else
		compset -P '--*='
		_files
	fi
}
if [[ ${funcstack[1]} == _zonekeel ]]; then _zonekeel; else compdef _zonekeel zonekeel; fi
`
	}
	return `function __zonekeel_complete
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	set -e words[1]
	zonekeel __complete $words "$current" 2>/dev/null
end
complete -c zonekeel -f -n '__zonekeel_complete | string length -q' -a '(__zonekeel_complete)'
`
}

// complete lists what the last word may become, one candidate a line.
func complete(words []string) string {
	if len(words) == 0 {
		words = []string{""}
	}
	before, word := words[:len(words)-1], words[len(words)-1]
	var b strings.Builder
	for _, candidate := range candidates(before, word) {
		if strings.HasPrefix(candidate, word) {
			fmt.Fprintln(&b, candidate)
		}
	}
	return b.String()
}

func candidates(before []string, word string) (found []string) {
	cmd, rest, err := chooseCommand(before)
	if err != nil {
		return nil
	}
	p := newParser(cmd)
	flags := slices.DeleteFunc(append(p.ownFlags(), p.shared.all()...), func(f *flag) bool { return f.ignored || f.refused })
	for _, f := range flags {
		if last := before[max(len(before)-1, 0):]; !f.isBool() && hasAny(last, "--"+f.name, "-"+string(f.short)) {
			return f.choices
		}
	}
	switch {
	case strings.HasPrefix(word, "-"):
		return flagCandidates(flags, word)
	case cmd.name == "completion":
		return []string{"bash", "zsh", "fish"}
	case len(rest) == len(before):
		for _, cmd := range commands() {
			found = append(found, cmd.name)
		}
	}
	return found
}

func flagCandidates(flags []*flag, word string) []string {
	found := []string{"--help", "--help-all", "--version"}
	for _, f := range flags {
		found = append(found, "--"+f.name)
		if f.isBool() && f.preset != "" {
			found = append(found, "--no-"+f.name)
		}
		if strings.Contains(word, "=") {
			for _, choice := range f.choices {
				found = append(found, "--"+f.name+"="+choice)
			}
		}
	}
	return found
}
