"""Handles the third step of the workflow that sdk/go/examples/order creates."""

from queueflow import ActiveJob, Worker

worker = Worker("python")


@worker.task
def tax(job: ActiveJob) -> int:
    cents: int = job.context["discount"]["value"]
    return cents // 5


if __name__ == "__main__":
    worker.run()
