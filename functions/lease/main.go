// Lease is the api function again, deployed apart so that long polls have their own concurrency
// and cannot starve heartbeats.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/queueflow/queueflow/shared/serverless"
)

func main() { lambda.Start(serverless.Buffered()) }
