use std::fmt::Debug;
use std::io::{BufRead, BufReader, Read, Write};
use std::iter;
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use queueflow::types::Job;
use queueflow::{Client, ClientBuilder, ErrorKind, NewJob, Result, Stopper, Worker};

pub const PATIENCE: Duration = Duration::from_secs(120);
pub const HOUR: Duration = Duration::from_secs(3600);

/// Returns a client of the real server, and a queue named after the test.
pub fn real() -> (Client, String) {
    std::env::var("QUEUEFLOW_SERVER_URL").expect("no server; run go test -tags sdks ./tests/rust");
    (Client::from_env().unwrap(), thread::current().name().unwrap().into())
}

pub fn finish(client: &Client, job: NewJob) -> Job {
    client.jobs().wait(&client.jobs().enqueue(job).unwrap(), PATIENCE).unwrap()
}

#[track_caller]
pub fn fails<T: Debug>(outcome: Result<T>, kind: ErrorKind, phrase: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(phrase), "{error:?} is not {kind:?} with {phrase:?}");
}

/// A worker that must drain cleanly when the test ends.
pub struct Working(Stopper, Option<JoinHandle<Result<()>>>);

pub fn start(worker: Worker) -> Working {
    Working(worker.stopper(), Some(thread::spawn(|| worker.run())))
}

impl Drop for Working {
    fn drop(&mut self) {
        self.0.stop();
        if !thread::panicking() {
            self.1.take().unwrap().join().unwrap().unwrap();
        }
    }
}

pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: String,
    pub body: String,
}

/// A stand-in for the server, which gives the answers in turn and then repeats the last.
pub struct Mock {
    pub url: String,
    requests: Receiver<Request>,
}

impl Mock {
    pub fn new(answers: &[(u16, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (record, requests)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
        let answers: Vec<_> = answers.iter().map(|&(status, body)| (status, body.to_owned())).collect();
        thread::spawn(move || {
            for (status, body) in answers.iter().chain(iter::repeat(answers.last().unwrap())) {
                let (mut socket, _) = listener.accept().unwrap();
                _ = record.send(read_request(BufReader::new(&socket)));
                let head = format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\nLocation: /elsewhere");
                _ = write!(socket, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
            }
        });
        Self { url, requests }
    }

    pub fn builder(&self) -> ClientBuilder {
        Client::builder().url(&self.url).token("tenant").worker_token("worker")
    }

    pub fn client(&self) -> Client {
        self.builder().build().unwrap()
    }

    /// Returns the requests since the last call.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

pub fn read_request(mut socket: impl BufRead) -> Request {
    let head: Vec<_> = socket.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")).map_or(0, |n| n.parse().unwrap());
    let mut body = String::new();
    socket.take(length).read_to_string(&mut body).unwrap();
    let words: Vec<_> = head[0].split(' ').collect();
    Request { method: words[0].into(), target: words[1].into(), headers: head[1..].join("\n"), body }
}
