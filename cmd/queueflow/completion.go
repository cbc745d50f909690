package main

import (
	"fmt"
	"os"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"
)

// Each script has the shell run this program with the line so far in COMP_LINE.
var completionScripts = map[string]string{
	"bash": "complete -o default -C queueflow queueflow",
	"zsh": `(( $+functions[compdef] )) || { autoload -U compinit && compinit }
autoload -U +X bashcompinit && bashcompinit
complete -o default -C queueflow queueflow`,
	"fish": `complete -c queueflow -f -a '(COMP_LINE=(commandline -cp) queueflow)'`,
}

type completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (*completion) Help() string {
	return `Add one of these to your shell's start-up file:

	source <(queueflow completion bash)
	source <(queueflow completion zsh)
	queueflow completion fish | source`
}

func (c *completion) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

// completeIfAsked prints the completions and exits, if that is why a shell has run us.
func completeIfAsked(parser *kong.Kong) {
	if os.Getenv("COMP_LINE") != "" {
		kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*")))
	}
}
