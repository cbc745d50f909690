// Migrate is the CloudFormation custom resource that brings the schema up to date.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/queueflow/queueflow/shared/serverless"
)

func main() { lambda.Start(serverless.Migration()) }
