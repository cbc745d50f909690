package serverless

import (
	"context"
	"net/http"
	"net/url"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdaurl"
	"github.com/awslabs/aws-lambda-go-api-proxy/httpadapter"

	"github.com/queueflow/queueflow/shared/api"
)

// Buffered returns the handler of a function whose URL has the invoke mode BUFFERED. It serves
// every route. A stream arrives whole, when it reaches a final state or the longest wait.
func Buffered() func(context.Context, events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
	f := newFunction(true)
	return func(ctx context.Context, event events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
		serve := guard(f, &event.RawPath, &event.RawQueryString)
		return httpadapter.NewV2(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// The adapter splits headers at commas, which would make different idempotency keys equal.
			for name, value := range event.Headers {
				r.Header.Set(name, value)
			}
			serve.ServeHTTP(w, r)
		})).ProxyWithContext(ctx, event)
	}
}

// Streaming returns the handler of a function whose URL has the invoke mode RESPONSE_STREAM. It
// serves only GET, since a streamed reply with no body can hang its client.
func Streaming() func(context.Context, *events.LambdaFunctionURLRequest) (*events.LambdaFunctionURLStreamingResponse, error) {
	f := newFunction(false)
	return func(ctx context.Context, event *events.LambdaFunctionURLRequest) (*events.LambdaFunctionURLStreamingResponse, error) {
		serve := guard(f, &event.RawPath, &event.RawQueryString)
		if method := event.RequestContext.HTTP.Method; method != http.MethodGet && method != http.MethodOptions {
			serve = refusal(http.StatusMethodNotAllowed, "method not allowed: this URL serves only GET; use the api function's")
		}
		return lambdaurl.Wrap(serve)(ctx, event)
	}
}

// guard returns next, unless the target is one that would fail the whole invocation in an adapter.
// Then it clears the target and returns a refusal.
func guard(next http.Handler, path, query *string) http.Handler {
	if _, err := url.ParseRequestURI(*path + "?" + *query); err != nil {
		*path, *query = "/", ""
		return refusal(http.StatusBadRequest, "validation error: the URL is malformed")
	}
	return next
}

func refusal(status int, message string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { api.Refuse(w, status, message) })
}
