package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/memward/memward/internal/fleet/job"
)

// The states that matter to a submitter. There are also Temporal's others, such as "terminated".
const Running, Completed = "running", "completed"

// Status is a job as Temporal knows it.
type Status struct {
	ID      string    `json:"id"`
	State   string    `json:"state"`
	Started time.Time `json:"started"`
	job.Progress
}

func statusFrom(info *workflow.WorkflowExecutionInfo) Status {
	s := Status{ID: info.GetExecution().GetWorkflowId(), State: strings.ToLower(info.GetStatus().String()), Started: info.GetStartTime().AsTime()}
	switch info.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED:
		s.State = "cancelled"
	case enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		s.State = Running
	default:
	}
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[job.ProgressMemo], &s.Progress) // without it there is only the state
	return s
}

var errNoJob = errors.New("there is no job")

// StatusOf asks the server, and needs no worker.
func StatusOf(ctx context.Context, c client.Client, id string) (Status, error) {
	described, err := c.DescribeWorkflow(ctx, id, "")
	if errors.As(err, new(*serviceerror.NotFound)) || err == nil && described.WorkflowType.Name != job.Workflow {
		return Status{}, fmt.Errorf("%w '%s'\n  To list them, run: memward-fleet status", errNoJob, id)
	} else if err != nil {
		return Status{}, err
	}
	status := statusFrom(described.RawResponse.GetWorkflowExecutionInfo())
	// The rounds that are under way tell of themselves in their heartbeats.
	for _, pending := range described.RawResponse.GetPendingActivities() {
		var round job.Tally
		_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &round) // other tasks tell nothing
		if at := slices.IndexFunc(status.Targets, func(t job.Tally) bool { return t.Name == round.Name }); at >= 0 && status.State == Running {
			status.Targets[at].Add(round)
		}
	}
	return status, nil
}

// Latest gives the jobs that are running, and then the latest others, up to a limit.
func Latest(ctx context.Context, c client.Client) (all []Status, err error) {
	const most = 20
	listed, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{PageSize: most,
		Query: fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus != 'ContinuedAsNew'", job.Workflow)})
	for _, info := range listed.GetExecutions() {
		status := statusFrom(info)
		if status.State == Running && err == nil {
			status, err = StatusOf(ctx, c, status.ID)
		}
		all = append(all, status)
	}
	return all, err
}

// Cancel asks a job to end. Its workers store what they have found.
func Cancel(ctx context.Context, c client.Client, id string) error {
	status, err := StatusOf(ctx, c, id)
	if err != nil {
		return err
	} else if status.State != Running {
		return fmt.Errorf("the job %s is not running: it is %s", id, status.State)
	}
	return c.CancelWorkflow(ctx, id, "")
}

// hasWorkers reports whether any has asked for work in the last few minutes.
func hasWorkers(ctx context.Context, c client.Client, queue string) bool {
	described, err := c.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return err != nil || len(described.GetPollers()) > 0
}
