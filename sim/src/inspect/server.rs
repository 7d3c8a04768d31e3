//! HTTP on the loopback interface, on a thread of its own. It never sees the world.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ACCEPT, CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use throng_common::files::reason;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use super::guard::Guard;
use super::page;
use super::protocol::{Call, Refusal, Request};
use crate::io::{Error, Result};

const MOST_CONNECTIONS: usize = 128;
const MOST_HEAD_BYTES: usize = 64 << 10;
const MOST_BODY_BYTES: usize = 1 << 20;
/// How long a client may take to send a request's head, and again its body.
const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the last answers have to get out.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// With these a browser runs no script but ours, takes no text for markup and leaks no address.
const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
         img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

type Response = hyper::Response<Full<Bytes>>;

/// Dropping it closes the port.
pub(super) struct Server {
    pub(super) address: String,
    pub(super) requests: mpsc::Receiver<Call>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Site {
    guard: Guard,
    session: mpsc::SyncSender<Call>,
}

impl Server {
    pub(super) fn start(port: u16) -> Result<Self> {
        let listener =
            std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
                let advice = "name another, or none for any that is free";
                Error::Usage(format!("cannot listen on port {port}: {}; {advice}", reason(&error)))
            })?;
        let fail = |error| Error::Failure(format!("cannot serve: {}", reason(&error)));
        let guard = Guard::new(listener.local_addr().map_err(fail)?.port())?;
        let (address, (session, requests)) =
            (guard.address(), mpsc::sync_channel(MOST_CONNECTIONS));
        let running = Site { guard, session }.spawn(listener).map_err(fail)?;
        Ok(Self { address, requests, running: Some(running) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Site {
    /// The thread ends once the sender is dropped.
    fn spawn(
        self,
        listener: std::net::TcpListener,
    ) -> io::Result<(oneshot::Sender<()>, JoinHandle<()>)> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
        let (stop, stopped) = oneshot::channel();
        let serve = async {
            let connections = GracefulShutdown::new();
            tokio::select! {
                _ = stopped => {}
                () = Arc::new(self).accept(listener, &connections) => {}
            }
            let _ = timeout(SHUTDOWN_TIMEOUT, connections.shutdown()).await;
        };
        let thread = thread::Builder::new().name("inspector".into());
        Ok((stop, thread.spawn(move || runtime.block_on(serve))?))
    }

    async fn accept(self: Arc<Self>, listener: TcpListener, connections: &GracefulShutdown) {
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                // The process may be out of descriptors for now.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let site = self.clone();
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(READ_TIMEOUT)
                .max_buf_size(MOST_HEAD_BYTES)
                .serve_connection(
                    TokioIo::new(stream),
                    service_fn(move |it| site.clone().respond(it)),
                );
            let connection = connections.watch(connection);
            tokio::spawn(async move { (connection.await, drop(place)) });
        }
    }

    async fn respond(
        self: Arc<Self>,
        request: hyper::Request<Incoming>,
    ) -> Result<Response, Infallible> {
        let accepted = request.headers().get(ACCEPT).and_then(|it| it.to_str().ok());
        let is_browsing = accepted.is_some_and(|it| it.starts_with("text/html"));
        let mut response = self.route(request).await.unwrap_or_else(
            |Refusal { status, message }| match page::file("/refused.html")
                .filter(|_| is_browsing && status == StatusCode::FORBIDDEN)
            {
                Some((kind, text)) => response(status, kind, text),
                None => response(
                    status,
                    "application/json",
                    serde_json::json!({"error": message}).to_string(),
                ),
            },
        );
        for (name, value) in HEADERS {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        Ok(response)
    }

    async fn route(&self, request: hyper::Request<Incoming>) -> Result<Response, Refusal> {
        let path = self.guard.admit(&request)?;
        let is_command = request.method() == Method::POST;
        if !is_command && request.method() != Method::GET {
            return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "use GET or POST"));
        }
        if let Some(route) = path.strip_prefix("/api/") {
            let (route, query) = (route.into(), request.uri().query().unwrap_or_default().into());
            let body = read(request.into_body()).await?;
            let json = self.ask(Request { is_command, route, query, body }).await?;
            return Ok(response(StatusCode::OK, "application/json", json));
        }
        if path.is_empty() {
            // Without the last slash, the page's relative links would lose the token.
            let mut response = response(StatusCode::TEMPORARY_REDIRECT, "text/plain", "");
            let target = HeaderValue::try_from(format!("{}/", request.uri().path()));
            response.headers_mut().insert(LOCATION, target.expect("it is the token"));
            return Ok(response);
        }
        let (kind, text) = page::file(path)
            .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "the page has no such file"))?;
        Ok(response(StatusCode::OK, kind, text))
    }

    async fn ask(&self, request: Request) -> Result<String, Refusal> {
        let unavailable = |cause| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, cause);
        let (reply, answer) = oneshot::channel();
        self.session
            .try_send((request, reply))
            .map_err(|_| unavailable("too many requests wait"))?;
        answer.await.map_err(|_| unavailable("the inspector has quit"))?
    }
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    let too_large = || Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "a body may have at most 1 MiB");
    if body.size_hint().lower() > MOST_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match timeout(READ_TIMEOUT, Limited::new(body, MOST_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Refusal::bad(format!("the body cannot be read: {error}"))),
        Err(_) => Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive")),
    }
}

fn response(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
