package contract

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/tests/wire"
)

// target is the server under test.
var target struct {
	anonymous   wire.Client
	jwtSecret   string
	workerToken string
	apiKeys     map[string]wire.Identity // by token
}

func TestMain(m *testing.M) {
	wire.Overlap(16)
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "contract:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	test := func(environment []string) error {
		if err := aim(environment); err != nil {
			return err
		}
		m.Run()
		return nil
	}
	if os.Getenv(urlVariable) != "" {
		return test(os.Environ())
	}
	return withOwnServer(test)
}

const urlVariable = "QUEUEFLOW_CONTRACT_URL"

// aim sets the target from variables in the form of [os.Environ].
func aim(environment []string) (err error) {
	values := map[string]string{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	need := func(name string) string {
		if values[name] == "" {
			err = errors.Join(err, fmt.Errorf("%s needs %s, set as it is on that server", urlVariable, name))
		}
		return values[name]
	}
	target.anonymous.URL = strings.TrimSuffix(need(urlVariable), "/")
	target.jwtSecret = need("QUEUEFLOW_JWT_SECRET")
	target.workerToken = need("QUEUEFLOW_WORKER_TOKEN")
	keys := need("QUEUEFLOW_API_KEYS")
	if err != nil {
		return err
	}
	if target.apiKeys, err = parseKeys(keys); err != nil {
		return fmt.Errorf("QUEUEFLOW_API_KEYS: %w", err)
	}
	target.anonymous.Spec, err = target.anonymous.FetchSpec()
	return err
}

func parseKeys(list string) (map[string]wire.Identity, error) {
	keys, kinds := map[string]wire.Identity{}, map[wire.Access]bool{}
	for key := range strings.SplitSeq(list, ",") {
		parts := wire.Map(strings.Split(key, ":"), strings.TrimSpace)
		if len(parts) < 2 {
			return nil, errors.New("a key is not token:tenant")
		}
		identity := wire.Identity{Tenant: parts[1], Access: "read_write"}
		if slices.Equal(parts[2:], []string{"ro"}) {
			identity.Access = "read_only"
		}
		keys[parts[0]], kinds[identity.Access] = identity, true
	}
	if len(kinds) != 2 {
		return nil, errors.New("the suite needs both a read-write and a read-only key")
	}
	return keys, nil
}
