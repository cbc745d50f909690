//! What the conformance suite leaves out, because it is particular to Rust.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{panic, thread};

use queueflow::types::{Job, JobStatus};
use queueflow::{ActiveJob, Client, ErrorKind, Failure, Filter, Interruption, Json, NewJob, Worker};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::fixture::{HOUR, Mock, PATIENCE, fails, finish, real, start};

#[test]
fn an_odd_payload_fails_alone() {
    let (client, queue) = real();
    let deep = format!("{}1{}", r#"{"a":"#.repeat(128), "}".repeat(128));
    let payloads = [r#"{"a":"\ud800"}"#, r#"{"\udc00":1}"#, r#"{"a":1e131071}"#, &deep, r#"{"a":1}"#];
    let jobs = |task| payloads.map(|text| NewJob::new(task).queue(&queue).payload(text.parse::<Json>().unwrap()));
    let [typed, raw] = ["typed", "raw"].map(|task| client.jobs().enqueue_batch(jobs(task)).unwrap());

    let worker = Worker::new(&client, &queue).concurrency(10);
    let _working = start(worker.handle("typed", |_, value: Value| Ok(value)).handle("raw", |_, json: Json| Ok(json)));
    for (id, payload) in raw.iter().zip(payloads) {
        assert_eq!(client.jobs().wait(id, PATIENCE).unwrap().result.unwrap().as_str(), payload);
    }
    for id in &typed[..4] {
        let job = client.jobs().watch(id).last().unwrap().unwrap();
        assert_eq!((job.status, job.delivery_count), (JobStatus::Failed, 1));
        assert!(job.error_message.unwrap().contains("the payload does not fit"));
    }
    assert_eq!(client.jobs().wait(&typed[4], PATIENCE).unwrap().status, JobStatus::Completed);
    assert_eq!(client.jobs().list(Filter::all().queue(&queue)).map(Result::unwrap).count(), 10);
}

#[test]
fn each_way_to_fail_names_its_cause() {
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    let (client, queue) = real();
    let worker = Worker::new(&client, &queue)
        .handle("misfit", |_, named: Named| Ok(named.name))
        .handle("question mark", |_, _: Json| Ok("x".parse::<u8>()?))
        .handle("panic", |_, _: Json| -> Result<(), _> { panic!("literal") })
        .handle("strange panic", |_, _: Json| -> Result<(), _> { panic::panic_any(7) })
        .handle("unencodable", |_, _: Json| Ok(BTreeMap::from([((1, 2), 3)])))
        .handle("progress", |job, _: Json| Ok(job.progress("x".repeat(16 << 10))?))
        .handle("follow-ups", |job, _: Json| Ok((0..101).try_for_each(|_| job.follow_up(NewJob::new("t")))?))
        .handle("no context", |job, _: Json| job.step_result::<u8>("before"))
        .handle("endless snooze", |_, _: Json| Err::<(), _>(Failure::snooze(Duration::MAX)));
    let _working = start(worker);

    for (task, deliveries, cause) in [
        ("misfit", 1, "missing field `name`"),
        ("question mark", 2, "invalid digit"),
        ("panic", 2, "panic: literal"),
        ("strange panic", 2, "panic: not a string"),
        ("unencodable", 1, "the result cannot be encoded"),
        ("progress", 2, "16 KiB"),
        ("follow-ups", 2, "at most 100"),
        ("no context", 1, "no result from step \"before\""),
        ("endless snooze", 1, "delay_secs"),
    ] {
        let job = finish(&client, NewJob::new(task).queue(&queue).max_retries(1).retry_delay(Duration::ZERO));
        assert_eq!((job.status, job.delivery_count), (JobStatus::Failed, deliveries), "{task}");
        assert!(job.error_message.as_ref().unwrap().contains(cause), "{job:?}");
    }
}

#[test]
fn bad_settings_are_refused_and_an_early_stop_claims_nothing() {
    let mock = Mock::new(&[(500, "")]);
    let worker = |client: &Client, queue| Worker::new(client, queue).handle("t", |_, _: Json| Ok(()));
    let (client, tokenless) = (mock.client(), mock.builder().worker_token("").build().unwrap());
    fails(Worker::new(&client, "q").run(), ErrorKind::Invalid, "no handlers");
    fails(worker(&client, " ").run(), ErrorKind::Invalid, "no name");
    fails(worker(&client, "..").run(), ErrorKind::Invalid, "\"..\"");
    fails(worker(&tokenless, "q").run(), ErrorKind::Invalid, "QUEUEFLOW_WORKER_TOKEN");
    fails(worker(&client, "q").concurrency(0).run(), ErrorKind::Invalid, "concurrency");
    fails(worker(&client, "q").lease_term(Duration::ZERO).run(), ErrorKind::Invalid, "lease term");

    let stopped = worker(&client, "q").prefetch(usize::MAX).drain_timeout(Duration::MAX);
    stopped.stopper().stop();
    stopped.run().unwrap();
    assert_eq!(mock.requests().len(), 0);
}

#[test]
fn a_token_wakes_its_clones_and_keeps_its_first_cause() {
    let job = ActiveJob::from(Job::default());
    assert_eq!(job.token().sleep(Duration::from_millis(1)), Ok(()));
    let token = job.token().clone();
    let sleeper = thread::spawn(move || token.sleep(Duration::MAX));
    job.token().cancel(Interruption::Lost);
    job.token().cancel(Interruption::Stopped);
    assert_eq!(sleeper.join().unwrap(), Err(Interruption::Lost));

    let metadata = Json::new(json!({"queueflow": {"enforce_timeout": true}})).unwrap();
    let timed = ActiveJob::from(Job { metadata, ..Job::default() });
    assert_eq!(timed.token().sleep(HOUR), Err(Interruption::TimedOut));
}
