// Package python tests the Python SDK against a real server. It needs the build
// tag sdks, and on PATH the tools that docs/python-sdk.md lists.
package python
