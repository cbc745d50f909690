package harness

import (
	"bytes"
	"testing"
)

// RunContract runs the contract suite, with any flags for go test, against the
// server at url. That has the default credentials and runs the demo tasks.
func RunContract(t testing.TB, url string, flags ...string) {
	t.Helper()
	for _, pkg := range []string{"/tests/contract", "/tests/wire"} {
		if err := visitSources(t.Context(), Module+pkg); err != nil {
			t.Fatal(err)
		}
	}
	suite := Command("go", "", "test", "-count=1", Module+"/tests/contract")
	suite.Args = append(suite.Args, flags...)
	suite.Env = append(suite.Env, "QUEUEFLOW_CONTRACT_URL="+url)
	if output, err := suite.CombinedOutput(); err != nil || bytes.Contains(output, []byte("no tests to run")) {
		t.Errorf("the contract suite: %v\n%s", err, output)
	}
}
