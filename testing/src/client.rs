//! HTTP by hand, so that a test decides every byte.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

pub struct Client {
    /// As in `127.0.0.1:4000`.
    pub host: String,
    pub token: String,
}

impl Client {
    pub fn new(address: &str) -> Self {
        let (host, token) = address.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { host: host.into(), token: token.trim_end().strip_suffix('/').unwrap().into() }
    }

    /// Returns the status, the headers and the body of the answer.
    pub fn send(&self, head: &str, body: &str) -> (u16, String, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        // This only keeps a failure from hanging.
        stream.set_read_timeout(Some(Duration::from_secs(300))).unwrap();
        // A server that refuses need not read to the end, so the connection may be reset.
        let _ = stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n{body}").as_bytes());
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);
        let answer = String::from_utf8(answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.into(), body.into())
    }

    pub fn head(&self, method: &str, route: &str) -> String {
        format!("{method} /{}/api/{route} HTTP/1.1\r\nHost: {}", self.token, self.host)
    }

    pub fn call(&self, method: &str, route: &str, body: &str) -> (u16, Value) {
        let head = format!("{}\r\nContent-Length: {}", self.head(method, route), body.len());
        let (status, _, body) = self.send(&head, body);
        (status, serde_json::from_str(&body).unwrap())
    }

    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        let (status, answer) = self.call("GET", route, "");
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }

    #[track_caller]
    pub fn post(&self, route: &str, body: Value) -> Value {
        let (status, answer) = self.call("POST", route, &body.to_string());
        assert_eq!(status, 200, "{route} {body}: {answer}");
        answer
    }

    /// The message of a command that must fail.
    #[track_caller]
    pub fn refusal(&self, route: &str, body: Value) -> String {
        let (status, answer) = self.call("POST", route, &body.to_string());
        assert_ne!(status, 200, "{route} {body}");
        answer["error"].as_str().unwrap().into()
    }

    /// Returns the state once it no longer plays, and calls `meanwhile` until then.
    pub fn wait(&self, mut meanwhile: impl FnMut()) -> Value {
        loop {
            meanwhile();
            let state = self.get("state");
            if state["mode"] != "playing" {
                return state;
            }
        }
    }
}
