package conformance

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// program is how to start one language's worker.
type program struct {
	command   []string
	variables []string // any that it needs beyond the contract's
}

// languages holds, by name, a function that builds the language's worker.
var languages = map[string]func(*testing.T) program{}

var cases = map[string]func(*scene){
	"results":                   resultsBecomeObjects,
	"failures":                  failuresAreRetriedOrFinal,
	"text":                      awkwardTextSurvives,
	"snooze":                    snoozeSpendsNoAttempt,
	"unknown task":              unknownTaskIsDeadLettered,
	"unknown task put off":      unknownTaskIsPutOff,
	"notes":                     notesArriveDuringTheRun,
	"follow-ups":                followUpsComeOnlyWithTheCompletion,
	"bounds":                    heartbeatsKeepNoMoreJobsThanAllowed,
	"backlog":                   backlogRunsOnceInFewExchanges,
	"cancel":                    cancelInterruptsTheHandler,
	"timeout":                   enforcedTimeoutSpendsTheAttempt,
	"timeout with prefetch":     timedJobIsNotKeptWaiting,
	"lost lease":                lostLeaseInterruptsTheHandler,
	"lost lease at the report":  staleOutcomeIsDropped,
	"drain":                     drainOutlastsTheLease,
	"drain timeout":             drainTimeoutHandsJobsBack,
	"drain after a claim":       stopReturnsWhatThePollClaimed,
	"drain in a poll":           stopClosesThePoll,
	"drain with no server":      stopReportsWhatItLeftBehind,
	"dropped replies":           droppedRepliesCostNoAttempt,
	"reply that never comes":    unansweredClaimIsRecovered,
	"foreign replies":           foreignRepliesCostNoAttempt,
	"outage":                    outageIsRiddenOutCalmly,
	"restart":                   handlersOutliveTheServer,
	"size limit":                largeResultsFitTheirRequests,
	"refused token":             refusedTokenEndsTheProgram,
	"refused token while at it": revokedTokenInterruptsHandlers,
}

func TestMain(m *testing.M) {
	wire.Overlap(len(cases))
	os.Exit(harness.Main(m))
}

func TestConformance(t *testing.T) {
	server := startServer(t)
	for _, language := range slices.Sorted(maps.Keys(languages)) {
		t.Run(language, func(t *testing.T) {
			program := languages[language](t)
			for name, play := range cases {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					play(newScene(t, program, server))
				})
			}
		})
	}
}

func startServer(t *testing.T) *harness.Server {
	return harness.Start(t, testdb.New(t), "--janitor-interval-secs=0.2", "--max-db-connections=10")
}
