// Package dashboard tests the web pages of the real server: over plain HTTP, and with the build
// tag browser in headless Chromium.
package dashboard
