// Events is the Lambda function that streams server-sent events as they happen.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/queueflow/queueflow/shared/serverless"
)

func main() { lambda.Start(serverless.Streaming()) }
