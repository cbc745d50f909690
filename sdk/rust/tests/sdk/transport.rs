use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use queueflow::types::{Job, JobStatus};
use queueflow::{Client, ErrorKind, Filter, NewJob, NewWorkflow};
use serde_json::json;

use crate::fixture::{HOUR, Mock, fails, read_request};

#[test]
fn only_what_is_safe_to_repeat_is_resent() {
    let mock = Mock::new(&[(503, r#"{"error": "busy"}"#)]);
    let client = mock.builder().retries(1).build().unwrap();
    let tries = |outcome: queueflow::Result<()>| {
        fails(outcome, ErrorKind::Unavailable, "busy (HTTP 503)");
        mock.requests().len()
    };
    let (job, flow) = (NewJob::new("t"), NewWorkflow::new("w"));
    assert_eq!(tries(client.jobs().get("a").map(drop)), 2);
    assert_eq!(tries(client.jobs().cancel("a")), 1);
    assert_eq!(tries(client.jobs().delete("a")), 1);
    assert_eq!(tries(client.ready()), 1);
    assert_eq!(tries(client.jobs().enqueue(&job).map(drop)), 1);
    assert_eq!(tries(client.jobs().enqueue_batch([&job]).map(drop).map_err(Into::into)), 1);
    assert_eq!(tries(client.jobs().enqueue_batch_once("k", [&job]).map(drop).map_err(Into::into)), 2);
    for (key, expected) in [(" ", 1), ("k", 2)] {
        assert_eq!(tries(client.jobs().enqueue(job.clone().idempotency_key(key)).map(drop)), expected);
        assert_eq!(tries(client.workflows().create(flow.clone().idempotency_key(key)).map(drop)), expected);
    }
}

#[test]
fn any_call_is_resent_after_an_overload() {
    let mock = Mock::new(&[(503, r#"{"error": "overloaded: nothing was done"}"#)]);
    let client = mock.builder().retries(1).build().unwrap();
    fails(client.jobs().enqueue(NewJob::new("t")), ErrorKind::Unavailable, "overloaded");
    assert_eq!(mock.requests().len(), 2);
}

#[test]
fn a_foreign_answer_is_no_success() {
    for answer in [(200, "<html>"), (200, "{}"), (200, ""), (302, "")] {
        let mock = Mock::new(&[answer]);
        let client = mock.builder().retries(0).build().unwrap();
        assert!(client.jobs().cancel("a").is_err());
        assert!(client.jobs().enqueue(NewJob::new("t")).is_err());
        assert!(client.ready().is_err());
        assert!(matches!(client.jobs().list(Filter::all()).collect::<Vec<_>>()[..], [Err(_)]));
        assert!(matches!(client.jobs().watch("a").collect::<Vec<_>>()[..], [Err(_)]));
        assert_eq!(mock.requests().len(), 5);
    }
}

#[test]
fn a_silent_server_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::builder().url(format!("http://{}", silent.local_addr().unwrap()));
    let client = client.timeout(Duration::from_millis(50)).retries(0).build().unwrap();
    fails(client.stats(), ErrorKind::Unavailable, "timed out");
}

#[test]
fn a_reused_connection_that_stops_reading_is_given_up_on() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::builder().url(format!("http://{}", listener.local_addr().unwrap()));
    let client = client.timeout(Duration::from_secs(2)).build().unwrap();
    let server = thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        read_request(BufReader::new(&socket));
        socket.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").unwrap();
        socket
    });
    _ = client.queues().settings("q");
    let _deaf = server.join().unwrap();
    assert_eq!(client.workflows().signal("a", "b", "x".repeat(16 << 20)).unwrap_err().kind(), ErrorKind::Unavailable);
}

#[test]
fn settings_are_trimmed_and_checked_and_tokens_never_shown() {
    let mock = Mock::new(&[(204, "")]);
    let client = mock.builder().url(format!(" {}/ \n", mock.url)).token("secret\r\n").build().unwrap();
    client.jobs().cancel("a").unwrap();
    let request = mock.requests().remove(0);
    assert_eq!(request.target, "/api/v1/jobs/a/cancel");
    assert!(request.headers.lines().any(|line| line == "Authorization: Bearer secret"));
    assert!(!format!("{client:?}").contains("secret"));

    assert!(!mock.builder().token("secret\nX: y").build().unwrap_err().to_string().contains("secret"));
    for url in ["localhost:8000", "", "ftp://localhost", "http://localhost?a"] {
        fails(mock.builder().url(url).build(), ErrorKind::Invalid, "URL");
    }
    fails(
        client.jobs().enqueue_batch_once("a\r\nb", [NewJob::new("t")]).map_err(Into::into),
        ErrorKind::Invalid,
        "ASCII",
    );
    assert_eq!(mock.requests().len(), 0);
}

#[test]
fn polls_and_streams_go_to_their_own_urls() {
    let [plain, lease, events] = [(); 3].map(|()| Mock::new(&[(404, "")]));
    let client = plain.builder().lease_url(&lease.url).events_url(&events.url).build().unwrap();
    _ = (client.jobs().get("a"), client.jobs().wait("a", HOUR), client.jobs().watch("a").next());
    let targets = [plain, lease, events].map(|mock| mock.requests().remove(0).target);
    assert_eq!(targets, ["/api/v1/jobs/a", "/api/v1/jobs/a/wait?wait_secs=20", "/api/v1/jobs/a/events"]);
}

#[test]
fn a_broken_watch_is_reopened_and_repeats_nothing() {
    let frame = |status| format!("event: status\r\ndata: {}\r\n\r\n", json!(Job { status, ..Job::default() }));
    let (pending, completed) = (frame(JobStatus::Pending), frame(JobStatus::Completed));
    let mock = Mock::new(&[(200, &pending), (503, ""), (200, &format!("{pending}:\n\n{completed}"))]);
    let statuses: Vec<_> = mock.client().jobs().watch("a").map(|job| job.unwrap().status).collect();
    assert_eq!(statuses, [JobStatus::Pending, JobStatus::Completed]);
}

#[test]
fn a_feed_outlasts_the_retries_and_resumes_after_its_last_whole_event() {
    let event =
        |id| json!({"id": id, "job_id": "j", "task_name": "t", "status": "pending", "at": "2030-01-01T00:00:00Z"});
    let frame = |id: u64| format!("id: {id}\nevent: status\ndata: {}\n\n", event(id));
    let cut_short = frame(5) + frame(6).trim_end();
    let mock = Mock::new(&[(200, "id: 4\n\n"), (502, ""), (200, &cut_short), (200, &frame(6)), (409, "")]);
    let client = mock.builder().retries(0).build().unwrap();
    let ids: Vec<_> =
        client.queues().events("q", None).unwrap().map(|event| event.ok().map(|event| event.id)).collect();
    assert_eq!(ids, [Some(5), Some(6), None]);
    let resumed: Vec<_> =
        mock.requests().iter().map(|request| request.target.replace("/api/v1/queues/q/events", "")).collect();
    assert_eq!(resumed, ["", "?after=4", "?after=4", "?after=5", "?after=6"]);
}
