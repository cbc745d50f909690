use std::collections::{BTreeMap, HashSet};
use std::thread;
use std::time::Duration;

use queueflow::resources::Claim;
use queueflow::types::{Access, AttemptOutcome, JobStatus, WaitReason};
use queueflow::{ErrorKind, Failure, Filter, Json, NewJob};
use serde_json::{Value, json};

use crate::fixture::{HOUR, PATIENCE, fails, real};

fn numbered(queue: &str, n: usize) -> NewJob {
    NewJob::new("t").queue(queue).payload(json!({"n": n}))
}

#[test]
fn a_job_is_followed_through_its_life() {
    let (client, queue) = real();
    let (jobs, leases) = (client.jobs(), client.leases());
    let id = jobs.enqueue(numbered(&queue, 1).delay(HOUR).key("k").tag("a").priority(-3)).unwrap();
    let mut changes = jobs.watch(&id);
    let job = changes.next().unwrap().unwrap();
    assert_eq!((job.config.priority, job.extras().key, job.extras().tags), (-3, Some("k".into()), vec!["a".into()]));
    assert_eq!(jobs.explain(&id).unwrap().reason, WaitReason::Scheduled);
    fails(jobs.wait(&id, Duration::ZERO), ErrorKind::TimedOut, &id);
    fails(jobs.delete(&id), ErrorKind::Conflict, "409");

    jobs.promote(&id).unwrap();
    let lease = leases.acquire(&queue, &Claim { wait: HOUR, ..Claim::default() }).unwrap().remove(0);
    assert_eq!(leases.heartbeat(&lease, HOUR).unwrap(), JobStatus::Running);
    leases.complete(&lease, [1, 2]).unwrap();
    assert_eq!(changes.last().unwrap().unwrap().status, JobStatus::Completed);
    assert_eq!(jobs.wait(&id, Duration::MAX).unwrap().result.unwrap().parse_result::<[u8; 2]>().unwrap(), [1, 2]);
    assert_eq!(jobs.history(&id).unwrap().attempts[0].outcome, AttemptOutcome::Completed);

    jobs.delete(&id).unwrap();
    fails(jobs.get(&id), ErrorKind::NotFound, &id);
}

#[test]
fn a_large_batch_is_split_listed_in_order_and_created_once() {
    let (client, queue) = real();
    let (jobs, all) = (client.jobs(), Filter::all().queue(&queue));
    let batch: Vec<_> = (0..1050).map(|n| numbered(&queue, n)).collect();
    let ids = jobs.enqueue_batch_once(&queue, &batch).unwrap();
    assert_eq!(jobs.enqueue_batch_once(&queue, &batch).unwrap(), ids);
    assert_eq!(jobs.enqueue_batch_once(&queue, &batch[..5]).unwrap_err().error.kind(), ErrorKind::Conflict);

    assert_eq!(jobs.list(all.clone()).total().unwrap(), 1050);
    assert_eq!(jobs.list(all.clone()).oldest_first().map(|job| job.unwrap().id).collect::<Vec<_>>(), ids);
    assert_eq!(jobs.cancel_many(all.clone(), 30).unwrap(), 30);
    assert_eq!(jobs.delete_many(all.status(JobStatus::Cancelled), 1000).unwrap(), 30);
}

#[test]
fn a_batch_that_fails_says_what_it_created() {
    let (client, queue) = real();
    let large = NewJob::new("t").queue(&queue).payload(json!({"text": "x".repeat(900 << 10)}));
    let failed = client.jobs().enqueue_batch([&large, &large, &large, &NewJob::new(" ")]).unwrap_err();
    assert_eq!((failed.created.len(), failed.error.kind()), (2, ErrorKind::Invalid));

    let unencodable = NewJob::new("t").payload(BTreeMap::from([((1, 2), 3)]));
    let failed = client.jobs().enqueue_batch([&large, &unencodable]);
    fails(failed.map_err(Into::into), ErrorKind::Invalid, "jobs[1]: payload");
    assert_eq!(client.jobs().list(Filter::all().queue(&queue)).total().unwrap(), 2);
}

#[test]
fn threads_that_share_requests_each_get_their_own_answer() {
    let (client, queue) = real();
    let too_deep: Json = format!("{}1{}", r#"{"a":"#.repeat(500), "}".repeat(500)).parse().unwrap();
    let enqueue = |n| match n % 8 {
        0 => fails(client.jobs().enqueue(NewJob::new("")), ErrorKind::Invalid, "task_name"),
        1 => fails(client.jobs().enqueue(numbered(&queue, n).payload(&too_deep)), ErrorKind::Invalid, "128"),
        _ => {
            let job = client.jobs().get(&client.jobs().enqueue(numbered(&queue, n)).unwrap()).unwrap();
            assert_eq!(job.payload.parse::<Value>().unwrap()["n"], n);
        }
    };
    thread::scope(|scope| (0..64).for_each(|n| drop(scope.spawn(move || enqueue(n)))));
    assert_eq!(client.jobs().list(Filter::all().queue(&queue)).total().unwrap(), 48);
}

#[test]
fn a_duplicate_gets_the_first_id() {
    let (client, queue) = real();
    for job in [numbered(&queue, 1).idempotency_key("clé"), numbered(&queue, 2).unique("k")] {
        let (first, second) = (client.jobs().submit(&job).unwrap(), client.jobs().submit(&job).unwrap());
        assert_eq!((first.duplicate, second.duplicate, first.id), (false, true, second.id));
    }
    let superseded = client.jobs().enqueue(numbered(&queue, 3).debounce("d", HOUR)).unwrap();
    client.jobs().enqueue(numbered(&queue, 4).debounce("d", HOUR)).unwrap();
    assert_eq!(client.jobs().wait(&superseded, PATIENCE).unwrap().status, JobStatus::Cancelled);
}

#[test]
fn dead_letters_are_found_replayed_and_deleted() {
    const ERROR: &str = "100% & more = é+?";
    let (client, queue) = real();
    client.jobs().enqueue_batch((0..3).map(|n| numbered(&queue, n))).unwrap();
    for lease in client.leases().acquire(&queue, &Claim { max_jobs: 3, ..Claim::default() }).unwrap() {
        client.leases().fail(&lease, Failure::permanent(ERROR)).unwrap();
    }
    let (letters, ours) = (client.dead_letters(), Filter::all().queue(&queue).error_equals(ERROR));
    assert_eq!(letters.groups(ours.clone(), 10).unwrap().groups[0].count, 3);
    let ids: Vec<_> = letters.list(ours.clone()).map(|letter| letter.unwrap().id).collect();

    let replay = letters.replay(ids[0]).unwrap();
    assert_eq!(letters.get(ids[0]).unwrap().replay_job_id, Some(replay));
    letters.delete(ids[1]).unwrap();
    let rest = letters.replay_many(ours, 10, Duration::ZERO).unwrap();
    assert_eq!(rest.iter().map(|replay| replay.dead_letter_id).collect::<HashSet<_>>(), [ids[2]].into());
}

#[test]
fn the_server_describes_itself() {
    let (client, queue) = real();
    client.jobs().cancel(&client.jobs().enqueue(numbered(&queue, 1)).unwrap()).unwrap();
    assert!(client.stats().unwrap().jobs_created > 0);
    assert!(client.tasks().unwrap().contains(&"echo".into()));
    assert_eq!(client.whoami().unwrap().access, Access::ReadWrite);
    assert_eq!(client.health().unwrap().status, "healthy");
    client.ready().unwrap();
}
