//! Holds the SDK's requests and types to the OpenAPI document that the server serves.

use std::collections::BTreeSet;
use std::env;
use std::sync::LazyLock;

use queueflow::resources::Claim;
use queueflow::types::*;
use queueflow::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::fixture::{HOUR, Mock, Request};

static SPEC: LazyLock<Value> = LazyLock::new(|| {
    let url = format!("{}/openapi.json", env::var("QUEUEFLOW_SERVER_URL").unwrap());
    serde_json::from_reader(ureq::get(&url).call().unwrap().into_reader()).unwrap()
});

fn resolve(schema: &Value) -> &Value {
    schema["$ref"].as_str().map_or(schema, |path| SPEC.pointer(&path[1..]).expect(path))
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Makes a value with the nth choice of each enum, and with optional fields down to a depth.
fn sample(schema: &Value, nth: usize, depth: usize) -> Value {
    let schema = resolve(schema);
    if let Some(choices) = schema["enum"].as_array() {
        return choices[nth % choices.len()].clone();
    }
    match schema["type"].as_str() {
        Some("string") if schema["format"] == "date-time" => json!("2030-01-30T12:00:00.402117Z"),
        Some("string") => json!("text"),
        Some("integer") => json!(7),
        Some("number") => json!(0.5),
        Some("boolean") | None => json!(true),
        Some("array") => json!([sample(&schema["items"], nth, depth)]),
        _ => {
            let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            let fields = members(&schema["properties"]).filter(|(name, _)| depth > 0 || is_required(name));
            Map::from_iter(fields.map(|(name, field)| (name.clone(), sample(field, nth, depth.saturating_sub(1)))))
                .into()
        }
    }
}

/// Drops what stands for an absent field.
fn pruned(value: Value) -> Value {
    let is_present = |value: &Value| ![json!(null), json!([]), json!(false)].contains(value);
    match value {
        Value::Array(items) => items.into_iter().map(pruned).collect(),
        Value::Object(fields) => {
            fields.into_iter().filter(|(_, v)| is_present(v)).map(|(k, v)| (k, pruned(v))).collect()
        }
        other => other,
    }
}

fn mirrors<T: Serialize + DeserializeOwned>(name: &str) {
    for (nth, depth) in (0..12).flat_map(|nth| [(nth, 0), (nth, 4)]) {
        let sent = sample(&SPEC["components"]["schemas"][name], nth, depth);
        let parsed: T = serde_json::from_str(&sent.to_string()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(pruned(json!(parsed)), sent, "{name}");
    }
}

#[test]
fn replies_keep_every_field_and_need_only_the_required() {
    macro_rules! check {
        ($($name:ident)*) => { $(mirrors::<$name>(stringify!($name));)* };
    }
    check!(Job History Explanation Workflow WorkflowEvent Cron UpcomingRuns DeadLetter DeadLetterGroups ReplayResult);
    check!(QueueStats QueueState QueueSettings KeySettings Event Stats WhoAmI Health ExchangeReply);
    mirrors::<Cron>("FullCron");
}

/// Notes each field of a request's body as `Schema.field`, and checks its type.
fn note_fields(schema: &Value, value: &Value, seen: &mut BTreeSet<String>) {
    let (name, schema) = (schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()), resolve(schema));
    let fits = match schema["type"].as_str() {
        Some("string") => schema["enum"].as_array().map_or(value.is_string(), |choices| choices.contains(value)),
        Some("integer") => value.is_i64(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some(_) => value.is_object(),
        None => true,
    };
    assert!(fits, "{value} is not a {schema}");
    value.as_array().into_iter().flatten().for_each(|item| note_fields(&schema["items"], item, seen));
    for (field, value) in members(value).filter(|(_, value)| name.is_some() && !value.is_null()) {
        seen.insert(format!("{}.{field}", name.unwrap()));
        note_fields(&schema["properties"][field], value, seen);
    }
}

fn operation_of(Request { method, target, .. }: &Request) -> &'static Value {
    let path: Vec<_> = target.split('?').next().unwrap().split('/').collect();
    let matches = |template: &str| {
        template.split('/').map(|part| if part.starts_with('{') { "7" } else { part }).eq(path.iter().copied())
    };
    &members(&SPEC["paths"]).find(|(template, _)| matches(template)).expect(target).1[method.to_lowercase()]
}

fn body_schema(operation: &Value) -> &Value {
    &operation["requestBody"]["content"]["application/json"]["schema"]
}

#[test]
fn requests_reach_every_route_and_field_and_nothing_else() {
    let (mock, mut seen) = (Mock::new(&[(400, "")]), BTreeSet::new());
    call_everything(&mock.client());
    for request in mock.requests() {
        let operation = operation_of(&request);
        let id = operation["operationId"].as_str().expect(&request.target);
        seen.insert(id.to_owned());
        seen.extend(
            request.target.split(['?', '&']).skip(1).map(|pair| format!("{id}?{}", pair.split('=').next().unwrap())),
        );
        if !request.body.is_empty() {
            note_fields(body_schema(operation), &request.body.parse().unwrap(), &mut seen);
        }
    }

    let mut known = BTreeSet::new();
    for (_, operation) in members(&SPEC["paths"]).flat_map(|(_, methods)| members(methods)) {
        let id = operation["operationId"].as_str().unwrap();
        let query =
            operation["parameters"].as_array().into_iter().flatten().filter(|parameter| parameter["in"] == "query");
        known.extend(query.map(|parameter| format!("{id}?{}", parameter["name"].as_str().unwrap())).chain([id.into()]));
        if !body_schema(operation).is_null() {
            note_fields(body_schema(operation), &sample(body_schema(operation), 0, 5), &mut known);
        }
    }

    // Creates go through the routes for each, pages go by cursor, and the rest have second names or one value.
    let unused = "createJob createWorkflow docs openapiJSON openapiYAML listJobs?offset listCrons?offset listWorkflows?offset \
        listDeadLetters?offset ConfigInput.timeout CreateCron.queue PutCron.queue CreateStep.queue CreateStep.on_success \
        Report.reason FailRequest.reason CompleteRequest.enqueue HeartbeatRequest.logs HeartbeatRequest.progress";
    let missed: BTreeSet<_> = known.difference(&seen).map(String::as_str).collect();
    assert_eq!(missed, unused.split_whitespace().collect());
    // Worker routes ignore what they do not know, so a report and a claim each have one shape on all of them.
    let shared = ["CompleteRequest.", "FailRequest.", "HeartbeatRequest.", "LeaseRequest."];
    let unknown: Vec<_> = seen.difference(&known).filter(|name| !shared.iter().any(|s| name.starts_with(s))).collect();
    assert_eq!(unknown, [""; 0]);
}

fn call_everything(client: &Client) {
    macro_rules! refused {
        ($on:expr; $($method:ident $arguments:tt)*) => { $(assert!($on.$method $arguments.is_err());)* };
    }
    macro_rules! list {
        ($on:expr, $filter:expr) => {
            refused!($on.list($filter); total());
            refused!($on.list($filter).oldest_first().next().unwrap(); as_ref());
        };
    }
    fn dated<T>() -> Filter<T> {
        Filter::all().created_after(Timestamp::default()).created_before(Timestamp::default())
    }
    macro_rules! of_job {
        () => {
            dated().queue("q").task("t").key("k").tag("t").workflow_id("w").idempotency_key("i")
        };
    }
    let (x, time, object) = ("7", Timestamp::default(), Json::default());

    let job = NewJob::new("t").payload(&object).metadata(&object).queue("q").key("k").priority(-1).max_retries(1);
    let job = job.retry_backoff(Backoff::Linear).retry_delay(HOUR).retry_max_delay(HOUR).jitter_factor(0.5);
    let step_job = job.timeout(HOUR).enforce_timeout().start_by(time);
    let job = step_job.clone().run_at(time).idempotency_key("i").throttle("k", HOUR).tag("t").traceparent("p");
    refused!(client.jobs(); enqueue(&job) enqueue_batch([&job]) get(x) history(x) explain(x) wait(x, HOUR) promote(x));
    refused!(client.jobs(); cancel(x) cancel_many(of_job!().status(JobStatus::Pending), 1));
    refused!(client.jobs(); delete(x) delete_many(of_job!().status(JobStatus::Failed), 1));
    refused!(client.jobs().watch(x).next().unwrap(); as_ref());
    list!(client.jobs(), of_job!().status(JobStatus::Running));

    let fan_out = FanOut { path: "p".into(), item_key: Some("k".into()), max_items: Some(1) };
    let condition = !Condition::all([Condition::any([Path("p").equals(1)])]);
    let flow = NewWorkflow::new("w").context(&object).metadata(&object).tag("t").timeout(HOUR);
    let flow =
        flow.step(NewStep::task("a", step_job).after("b").when(condition).on_failure(OnFailure::Skip).fan_out(fan_out));
    let flow = flow.step(NewStep::signal("b", "s", Some(HOUR))).step(NewStep::sleep("c", HOUR));
    let flow = flow.idempotency_key("i").traceparent("p");
    refused!(client.workflows(); create(flow.clone().step(NewStep::child("d", flow))) get(x) steps(x) diagram(x));
    refused!(client.workflows(); wait(x, HOUR) signal(x, x, &object) cancel(x) retry(x) delete(x));
    list!(client.workflows(), dated().status(WorkflowStatus::Failed));

    let cron = NewCron::new(x, "* * * * *", job.clone()).timezone("UTC");
    refused!(client.cron(); put(&cron) create(&cron) get(x) get_by_name(x) next_runs(x, 1) run(x) pause(x) resume(x));
    refused!(client.cron(); delete(x) delete_by_name(x));
    list!(client.cron(), dated());

    let letters = || of_job!().reason("non_retryable").error_contains("e").error_equals("e");
    refused!(client.dead_letters(); get(7) groups(letters().replayed(true), 1) replay(7) replay_many(letters(), 1, HOUR) delete(7));
    list!(client.dead_letters(), letters().replayed(true));

    let (concurrency, rate) = (Some(1), Some(Rate { limit: 1, per_secs: 0.5 }));
    let settings = QueueSettings {
        concurrency,
        rate,
        key_concurrency: concurrency,
        key_rate: rate,
        fifo: Some(Fifo::Hold),
        events: true,
    };
    refused!(client.queues(); list() pause(x, Some(time)) resume(x) settings(x) set_settings(x, &settings) events(x, Some(1)));
    refused!(client.queues(); key_settings(x, x) delete_key_settings(x, x));
    refused!(client.queues(); set_key_settings(x, x, &KeySettings { concurrency, rate, paused_until: Some(time) }));

    let lease = Lease { job: Job { id: x.into(), ..Job::default() }, lease_token: "t".into() };
    let (mut done, mut alive) = (Report::complete(&lease, 1).unwrap(), Report::heartbeat(&lease, HOUR));
    (done.enqueue, alive.progress, alive.logs) = (vec![Json::new(job).unwrap()], Some(object), vec!["line".into()]);
    let failures = [Failure::permanent("e"), Failure::retry_after(HOUR, "e"), Failure::snooze(HOUR)];
    let reports: Vec<_> =
        failures.iter().map(|failure| Report::fail(&lease, failure.clone())).chain([done, alive]).collect();
    let claim = Claim { id: Some("c".into()), ..Claim::default() };
    refused!(client.leases(); acquire(x, &claim) heartbeat(&lease, HOUR) complete(&lease, 1) exchange(x, &reports, &claim));
    for failure in failures {
        refused!(client.leases(); fail(&lease, failure));
    }
    refused!(client; stats() tasks() whoami() health() ready());
}
