// Api is the Lambda function that serves every route.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/queueflow/queueflow/shared/serverless"
)

func main() { lambda.Start(serverless.Buffered()) }
