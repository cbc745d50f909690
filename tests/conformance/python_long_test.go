//go:build sdks && long

package conformance

func init() { languages["python-async"] = pythonWorker("async") }
