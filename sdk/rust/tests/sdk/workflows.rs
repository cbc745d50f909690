use std::time::Duration;

use queueflow::types::{OnFailure, StepStatus, WorkflowStatus};
use queueflow::{Condition, ErrorKind, Filter, Json, NewJob, NewStep, NewWorkflow, Path, Worker};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::fixture::{HOUR, PATIENCE, fails, real, start};

#[test]
fn results_reach_later_steps_with_their_types() {
    #[derive(Deserialize)]
    struct Page {
        item: String,
    }
    let (client, queue) = real();
    let worker = Worker::new(&client, &queue)
        .handle("count", |_, page: Page| Ok(page.item.split(' ').count()))
        .handle("nothing", |_, _: Json| Ok(()))
        .handle("sum", |job, _: Json| {
            job.step_result::<()>("nothing")?;
            let words: Vec<usize> = job.fan_out_results("count")?;
            Ok(format!("{words:?} {}", job.step_result::<&str>("unit")?))
        });
    let _working = start(worker);

    let step = |name| NewStep::task(name, NewJob::new(name).queue(&queue));
    let flow = NewWorkflow::new("words")
        .context(json!({"pages": ["a b", "c d e"], "unit": "words"}))
        .idempotency_key(&queue)
        .step(step("count").fan_out("pages"))
        .step(step("nothing"))
        .step(NewStep::child("child", NewWorkflow::new("inner").step(step("nothing"))))
        .step(step("sum").after("count").after("nothing"));
    let id = client.workflows().create(&flow).unwrap();
    assert_eq!(client.workflows().create(&flow).unwrap(), id);

    let workflow = client.workflows().wait(&id, PATIENCE).unwrap();
    assert_eq!(workflow.step_result::<String>("sum").unwrap(), "[2, 3] words");
    assert_eq!(workflow.step_result::<Value>("child").unwrap()["nothing"], json!({}));
    fails(workflow.step_result::<u8>("sum"), ErrorKind::Invalid, "the result of step \"sum\"");
    assert!(client.workflows().diagram(&id).unwrap().contains("count --> sum"));
}

#[test]
fn conditions_mean_what_they_say() {
    let (client, _) = real();
    let n = Path("a.0");
    let held =
        [n.exists(), n.equals(2), n.above(1), n.at_least(2), n.at_most(2), n.is_in([1, 2]), Path("a").contains(2)];
    let unheld = [n.differs_from(2), n.below(2), n.above(2), !n.exists()];
    let flow = NewWorkflow::new("w")
        .context(json!({"a": [2]}))
        .step(NewStep::sleep("held", HOUR).when(Condition::all(held)))
        .step(NewStep::sleep("unheld", HOUR).when(Condition::any(unheld)));
    let steps = client.workflows().steps(&client.workflows().create(flow).unwrap()).unwrap();
    assert_eq!((steps[0].status, steps[1].status), (StepStatus::Running, StepStatus::Skipped));
}

#[test]
fn a_workflow_is_cancelled_retried_signalled_and_deleted() {
    let (client, _) = real();
    let workflows = client.workflows();
    let step = NewStep::signal("review", "reviewed?", None).on_failure(OnFailure::Continue);
    let id = workflows.create(NewWorkflow::new("w").step(step)).unwrap();
    fails(workflows.wait(&id, Duration::from_millis(200)), ErrorKind::TimedOut, &id);

    workflows.cancel(&id).unwrap();
    assert_eq!(workflows.wait(&id, Duration::ZERO).unwrap().status, WorkflowStatus::Cancelled);
    assert!(workflows.list(Filter::all().status(WorkflowStatus::Cancelled)).any(|flow| flow.unwrap().id == id));
    workflows.retry(&id).unwrap();
    let mut events = workflows.watch(&id).map(|event| event.unwrap().status);
    assert_eq!(events.next(), Some(WorkflowStatus::Running));
    workflows.signal(&id, "reviewed?", json!({"ok": true})).unwrap();
    assert_eq!(events.last(), Some(WorkflowStatus::Completed));

    workflows.delete(&id).unwrap();
    fails(workflows.wait(&id, PATIENCE), ErrorKind::NotFound, &id);
}

#[test]
fn a_step_cannot_take_what_only_a_lone_job_has() {
    let (client, _) = real();
    let flow = NewWorkflow::new("w").step(NewStep::task("later", NewJob::new("t").delay(HOUR)));
    fails(client.workflows().create(flow), ErrorKind::Invalid, "run_at");
}

#[test]
fn threads_that_create_at_once_each_get_their_own_answer() {
    let (client, _) = real();
    let workflows = client.workflows();
    std::thread::scope(|threads| {
        for n in 0..32 {
            threads.spawn(move || {
                let flow = NewWorkflow::new(n.to_string()).idempotency_key(format!("clé {n}"));
                fails(workflows.create(&flow), ErrorKind::Invalid, "at least one step");
                let flow = flow.step(NewStep::sleep("rest", HOUR));
                let id = workflows.create(&flow).unwrap();
                assert_eq!(workflows.create(&flow).unwrap(), id);
                assert_eq!(workflows.get(&id).unwrap().name, n.to_string());
            });
        }
    });
}
