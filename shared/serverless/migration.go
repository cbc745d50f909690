package serverless

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/queueflow/queueflow/shared/config"
	"github.com/queueflow/queueflow/shared/fault"
)

// timeToAnswer is kept back from a migration. CloudFormation would wait an hour for a function that timed out.
const timeToAnswer = 5 * time.Second

// Migration returns the handler of the custom resource. Deleting the resource leaves the database alone.
func Migration() cfn.CustomResourceLambdaFunction {
	var settings config.Database
	st := open(&settings, &settings)
	return cfn.LambdaWrap(func(ctx context.Context, event cfn.Event) (id string, _ map[string]any, err error) {
		// A new id would have CloudFormation delete the old resource.
		id = cmp.Or(event.PhysicalResourceID, "queueflow-schema")
		if event.RequestType == cfn.RequestDelete {
			return id, nil, nil
		}
		if deadline, ok := ctx.Deadline(); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(-timeToAnswer))
			defer cancel()
		}
		return id, nil, fault.Cause(st.Migrate(ctx))
	})
}
