//! Only whoever has the address gets in, and no client can hold the run up.

use std::io::Write;
use std::net::TcpStream;

use serde_json::json;
use throng_sim::Inspector;
use throng_testing::Client;

use crate::served::{CART, Served, yard};

#[test]
fn address_is_on_loopback_with_a_token_of_its_own() {
    let [a, b] = [0, 0].map(|port| Client::new(Inspector::listen(port).unwrap().address()));
    assert!(a.host.starts_with("127.0.0.1:"));
    assert!(a.token.len() == 32 && a.token != b.token);
}

#[test]
fn port_that_is_taken_is_a_wrong_call() {
    let served = Served::yard();
    let port = served.host.split_once(':').unwrap().1;
    let error = Inspector::listen(port.parse().unwrap()).err().unwrap();
    assert_eq!(error.exit_status(), 2);
    assert!(error.to_string().starts_with(&format!("cannot listen on port {port}: ")), "{error}");
}

#[test]
fn every_path_needs_the_token() {
    let served = Served::yard();
    let status =
        |path: &str| served.send(&format!("GET {path} HTTP/1.1\r\nHost: {}", served.host), "").0;
    let token = &served.token;
    for rest in ["/", "/main.js", "/style.css", "/api/state"] {
        assert_eq!(status(&format!("/{token}{rest}")), 200, "{rest}");
        for wrong in ["", "/", &format!("/{}", &token[1..]), &format!("/{token}0")] {
            assert_eq!(status(&format!("{wrong}{rest}")), 403, "{wrong}{rest}");
        }
    }
    assert_eq!(status(&format!("/{token}")), 307);
    assert_eq!(status(&format!("/{token}/../Cargo.toml")), 404);
}

#[test]
fn browser_with_an_old_address_is_told_so_in_words() {
    let served = Served::yard();
    let head = format!("GET /old/ HTTP/1.1\r\nHost: {}\r\nAccept: text/html,*/*", served.host);
    let (status, head, body) = served.send(&head, "");
    assert!(status == 403 && head.contains("text/html") && body.contains("This address is old"));
    assert!(!body.contains(&served.token));
}

#[test]
fn foreign_host_or_origin_is_refused_even_with_the_token() {
    let served = Served::yard();
    let (host, port) = (&served.host, served.host.split_once(':').unwrap().1);
    let status = |headers: &str| {
        served.send(&format!("POST /{}/api/step HTTP/1.1{headers}", served.token), "").0
    };
    for headers in [
        String::new(),
        format!("\r\nHost: other.example:{port}"),
        format!("\r\nHost: localhost.example:{port}"),
        format!("\r\nHost: {host}\r\nHost: other.example"),
        format!("\r\nHost: {host}\r\nOrigin: http://other.example"),
        format!("\r\nHost: {host}\r\nOrigin: http://localhost"),
        format!("\r\nHost: {host}\r\nOrigin: null"),
    ] {
        assert_eq!(status(&headers), 403, "{headers}");
    }
    assert_eq!(served.get("state")["step"], 0);
    assert_eq!(
        status(&format!("\r\nHost: localhost:{port}\r\nOrigin: http://localhost:{port}")),
        200
    );
}

#[test]
fn oversized_request_is_refused() {
    let served = Served::yard();
    let (head, long) = (served.head("POST", "edit"), "x".repeat((1 << 20) + 1));
    assert_eq!(served.send(&format!("{head}\r\nContent-Length: 1000000000"), "").0, 413);
    let chunk = format!("{:x}\r\n{long}", long.len());
    assert_eq!(served.send(&format!("{head}\r\nTransfer-Encoding: chunked"), &chunk).0, 413);
    assert_eq!(served.send(&format!("{head}\r\nPadding: {}", &long[..200_000]), "").0, 431);
}

#[test]
fn malformed_call_is_told_what_is_wrong() {
    let served = Served::yard();
    let deep = "[".repeat(100_000);
    for (method, route, body, status, words) in [
        ("POST", "edit", "{", 400, "the body is not understood"),
        ("POST", "edit", &deep, 400, "the body is not understood"),
        ("POST", "edit", r#"{"op": "melt"}"#, 400, "unknown variant `melt`"),
        ("POST", "edit", r#"{"op": "delete", "entity": "cart"}"#, 400, "an id such as 12v1"),
        ("POST", "speed", r#"{"speed": 0}"#, 400, "at least 0.01"),
        ("GET", "entity?id=4000000000v9", "", 404, "does not exist"),
        ("GET", "entities?limt=3", "", 400, "unknown field `limt`"),
        ("GET", "frame?x=Spot.x&y=Spot.z", "", 400, "no entity has the field \"Spot.z\""),
        ("GET", "step", "", 404, "no route \"step\" for GET"),
        ("DELETE", "state", "", 405, "GET or POST"),
    ] {
        let answer = served.call(method, route, body);
        assert_eq!(answer.0, status, "{route}: {}", answer.1);
        assert!(answer.1["error"].as_str().unwrap().contains(words), "{route}: {}", answer.1);
    }
}

#[test]
fn request_cannot_name_a_file() {
    let served = Served::yard();
    for route in ["save-scene", "save-checkpoint"] {
        let refusal = served.refusal(route, json!({"path": served.file("other.yaml")}));
        assert!(refusal.contains("unknown field `path`"), "{refusal}");
    }
    assert_eq!(served.folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn page_may_load_and_run_only_its_own_files() {
    let served = Served::yard();
    let (_, head, _) =
        served.send(&format!("GET /{}/ HTTP/1.1\r\nHost: {}", served.token, served.host), "");
    for words in ["default-src 'none'", "script-src 'self';", "referrer-policy: no-referrer"] {
        assert!(head.contains(words), "{head}");
    }
}

#[test]
fn stalled_and_closed_clients_do_not_hold_the_run_up() {
    let served = Served::new(yard(20_000));
    let frame = format!("{}\r\n\r\n", served.head("GET", "frame?x=Spot.x&y=Spot.y&limit=99999"));
    let half_a_body = format!("{}\r\nContent-Length: 99\r\n\r\n{{", served.head("POST", "edit"));
    let connect = |text: &str| {
        let mut stream = TcpStream::connect(&served.host).unwrap();
        stream.write_all(text.as_bytes()).map(|()| stream).unwrap()
    };
    // Forty frames that nobody reads are more than a socket holds.
    let _stalled = ["", "GET /", &half_a_body, &frame.repeat(40)].map(connect);
    served.post("speed", json!({"speed": null}));
    served.post("play", json!({"until": 50}));
    drop(connect(&frame));
    assert_eq!(served.wait(|| {})["step"], 50);
    assert_eq!(served.entity(CART)["name"], "Cart");
}
