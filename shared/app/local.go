package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/queueflow/queueflow/shared/config"
	"github.com/queueflow/queueflow/shared/postgres"
)

// Local is Serve with what is missing supplied: a private PostgreSQL if no database is named and,
// on loopback only, generated credentials.
func Local(ctx context.Context, settings *config.Settings) (err error) {
	generated, err := supplyCredentials(settings)
	if err != nil {
		return err
	}
	s, err := newServer(settings)
	if err != nil {
		return err
	}
	defer s.close()
	if generated != nil {
		s.showcaseToken = generated.token
	}

	if settings.DatabaseURL == "" {
		database, startErr := postgres.Start(ctx, postgres.Options{Dir: filepath.Join(settings.DataDir, "postgres")})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, database.Stop()) }()
		settings.DatabaseURL = database.URL()

		var fail context.CancelCauseFunc
		ctx, fail = context.WithCancelCause(ctx)
		defer fail(nil)
		go func() {
			<-database.Done()
			fail(errors.New("the private PostgreSQL has stopped"))
		}()
	}

	return s.run(ctx, func() error {
		if !settings.ServesAPI() {
			return nil
		}
		if err := generated.save(s.apiPort.url); err != nil {
			return err
		}
		return printBanner(os.Stdout, s.apiPort.url, generated)
	})
}
