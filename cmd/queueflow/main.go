// Queueflow runs a QueueFlow server, administers its database and calls its API.
package main

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
)

const description = `A job queue and workflow engine on PostgreSQL.

Start with "queueflow serve --demo". Then, in the same folder:

	queueflow job create --task echo --payload '{"hello": "world"}' --wait

` + exitStatuses

type commands struct {
	Output output.Format `short:"o" enum:"auto,json,table" default:"auto" help:"json or table; auto is tables on a terminal and JSON in a pipe."`

	Serve   serve       `cmd:"" group:"Run" help:"Run a server. With no database URL it starts a private PostgreSQL."`
	Work    work        `cmd:"" group:"Run" help:"Run a command for each job of a queue."`
	Job     jobCommands `cmd:"" group:"Use" help:"Create, find and act on jobs."`
	Flow    workflows   `cmd:"" group:"Use" name:"workflow" help:"Start, follow and steer workflows."`
	Cron    schedules   `cmd:"" group:"Use" help:"Create jobs on a schedule."`
	DLQ     deadLetters `cmd:"" group:"Use" name:"dlq" help:"Read and replay the jobs that failed for good."`
	Queue   queues      `cmd:"" group:"Use" help:"Pause, limit and follow queues."`
	Stats   stats       `cmd:"" group:"Use" help:"Count the tenant's jobs and workflows."`
	Tasks   tasks       `cmd:"" group:"Use" help:"List the tasks that the server itself runs."`
	Whoami  whoami      `cmd:"" group:"Use" help:"Show the token's tenant and access."`
	Health  health      `cmd:"" group:"Use" help:"Check that the server can reach its database."`
	Migrate migrate     `cmd:"" group:"Administer" help:"Bring the database's schema up to date."`
	Key     keys        `cmd:"" group:"Administer" help:"Create and revoke the keys of tenants and workers."`
	Doctor  doctor      `cmd:"" group:"Administer" help:"Check the database, the schema, the daemon and what holds back vacuum."`

	Spec       spec       `cmd:"" group:"Other" help:"Write the OpenAPI document, as JSON and YAML."`
	Completion completion `cmd:"" group:"Other" help:"Print a script that completes commands in a shell."`
	Version    version    `cmd:"" group:"Other" help:"Show the version."`
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		output.Warn("queueflow: %s", describe(err))
		os.Exit(exitStatus(err))
	}
}

func run(args []string) error {
	var cli commands
	parser := kong.Must(&cli, kong.Name("queueflow"), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 120}),
		kong.BindFor(context.Background()), kong.PostBuild(nameServerVariables))
	completeIfAsked(parser)
	if namesOnlyAGroup(parser.Model.Node, args) {
		args = append(args, "--help")
	}
	invocation, err := parser.Parse(args)
	if err == nil {
		err = refuseBlanks(invocation)
	}
	if err != nil {
		return usagef("%w (see --help)", err)
	}
	return invocation.Run(output.New(cli.Output))
}

func namesOnlyAGroup(root *kong.Node, args []string) bool {
	return len(args) == 0 || len(args) == 1 &&
		slices.ContainsFunc(root.Children, func(command *kong.Node) bool { return command.Name == args[0] && !command.Leaf() })
}

// refuseBlanks catches an unset shell variable. As a filter it would widen a bulk action to everything.
func refuseBlanks(invocation *kong.Context) error {
	if invocation.Command() == "serve" {
		return nil
	}
	for _, step := range invocation.Path {
		value := step.Positional
		if step.Flag != nil {
			value = step.Flag.Value
		}
		if value != nil && value.Target.Kind() == reflect.String && strings.TrimSpace(value.Target.String()) == "" {
			return fmt.Errorf("%s must not be blank", value.ShortSummary())
		}
	}
	return nil
}
