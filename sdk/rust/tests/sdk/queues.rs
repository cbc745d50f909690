use std::time::SystemTime;

use queueflow::types::{JobStatus, KeySettings, QueueSettings, Rate};
use queueflow::{ErrorKind, Filter, NewCron, NewJob};

use crate::fixture::{HOUR, fails, real};

#[test]
fn settings_and_pauses_are_kept_under_awkward_names() {
    let (client, queue) = real();
    let (queues, queue, key) = (client.queues(), queue + "/é?#%2F+", "../a b\\😀");
    let settings = QueueSettings { key_rate: Some(Rate { limit: 2, per_secs: 1.5 }), ..Default::default() };
    assert_eq!(queues.set_settings(&queue, &settings).unwrap(), settings);
    assert_eq!(queues.settings(&queue).unwrap(), settings);

    let own = KeySettings { paused_until: Some("2099-01-01T02:00:00+02:00".parse().unwrap()), ..Default::default() };
    queues.set_key_settings(&queue, key, &own).unwrap();
    assert_eq!(queues.key_settings(&queue, key).unwrap(), own);
    queues.delete_key_settings(&queue, key).unwrap();
    fails(queues.key_settings(&queue, ".."), ErrorKind::Invalid, "\"..\"");

    client.jobs().enqueue(NewJob::new("t").queue(&queue)).unwrap();
    for until in [None, Some((SystemTime::now() + HOUR).into())] {
        assert!(queues.pause(&queue, until).unwrap().paused);
        assert!(queues.list().unwrap().iter().any(|stats| stats.queue == queue && stats.paused && stats.pending == 1));
        assert!(!queues.resume(&queue).unwrap().paused);
    }
}

#[test]
fn a_feed_starts_from_now_or_after_an_event() {
    let (client, queue) = real();
    fails(client.queues().events(&queue, None).map(drop), ErrorKind::Conflict, "events");
    client.queues().set_settings(&queue, &QueueSettings { events: true, ..Default::default() }).unwrap();
    let feed = client.queues().events(&queue, None).unwrap();
    client.jobs().cancel(&client.jobs().enqueue(NewJob::new("t").queue(&queue)).unwrap()).unwrap();

    let events: Vec<_> = feed.take(2).map(Result::unwrap).collect();
    assert_eq!((events[0].status, events[1].status), (JobStatus::Pending, JobStatus::Cancelled));
    assert_eq!(client.queues().events(&queue, Some(events[0].id)).unwrap().next().unwrap().unwrap(), events[1]);
}

#[test]
fn a_schedule_is_managed_by_name_and_by_id() {
    let (client, name) = real();
    let cron = client.cron();
    let yearly = NewCron::new(&name, "0 9 1 1 *", NewJob::new("t").queue(&name).max_retries(7));
    let id = cron.create(&yearly).unwrap();
    fails(cron.create(&yearly), ErrorKind::Conflict, "409");
    assert_eq!(cron.put(yearly.timezone("Asia/Tokyo")).unwrap().id, id);
    assert_eq!(cron.get_by_name(&name).unwrap().timezone.unwrap(), "Asia/Tokyo");
    assert!(cron.next_runs(&id, 2).unwrap().times[1].to_string().ends_with("-01-01T00:00:00Z"));
    assert_eq!(client.jobs().get(&cron.run(&id).unwrap()).unwrap().config.max_retries, 7);

    cron.pause(&id).unwrap();
    assert!(!cron.get(&id).unwrap().enabled);
    cron.resume(&id).unwrap();
    assert!(cron.list(Filter::all()).map(Result::unwrap).any(|schedule| schedule.id == id && schedule.enabled));
    cron.delete_by_name(&name).unwrap();
    fails(cron.delete(&id), ErrorKind::NotFound, "404");
}
