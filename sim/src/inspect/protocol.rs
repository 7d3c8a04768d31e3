//! What passes between the server and the session.

use hyper::StatusCode;
use hyper::body::Bytes;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use crate::io::words::panic_message;

/// A call of a route below `api/`.
pub(super) struct Request {
    /// Whether it came by POST. No other changes anything.
    pub(super) is_command: bool,
    pub(super) route: String,
    pub(super) query: String,
    pub(super) body: Bytes,
}

/// A request, and where its JSON goes. Sending never blocks.
pub(super) type Call = (Request, oneshot::Sender<Result<String, Refusal>>);

impl Request {
    /// Whether its cost grows with the number of entities.
    pub(super) fn reads_all_entities(&self) -> bool {
        let costly =
            ["entities", "fields", "frame", "hash", "histogram", "image", "resources", "scene"];
        costly.contains(&&*self.route)
    }

    /// What it searches the entities for.
    pub(super) fn search(&self) -> Option<String> {
        let parameters: Vec<(String, String)> =
            self.query().ok().filter(|_| self.route == "entities")?;
        parameters
            .into_iter()
            .find(|(name, text)| name == "search" && !text.is_empty())
            .map(|it| it.1)
    }

    pub(super) fn query<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let refuse = |error| Refusal::bad(format!("the query is not understood: {error}"));
        serde_urlencoded::from_str(&self.query).map_err(refuse)
    }

    /// An empty body counts as `{}`.
    pub(super) fn body<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let refuse = |error| Refusal::bad(format!("the body is not understood: {error}"));
        serde_json::from_slice(if self.body.is_empty() { b"{}" } else { &self.body })
            .map_err(refuse)
    }
}

/// Why a request was not carried out.
#[derive(Debug)]
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    pub(super) message: String,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    /// The request itself is at fault.
    pub(super) fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The request would be fine at another time, or in another session.
    pub(super) fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    /// A model's answer to what the request asks of it.
    pub(super) fn of_model(error: crate::io::Error) -> Self {
        if error.exit_status() == 2 { Self::bad(error.to_string()) } else { error.into() }
    }

    pub(super) fn failure(message: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

impl From<throng::Error> for Refusal {
    fn from(error: throng::Error) -> Self {
        match error {
            throng::Error::Dead(_) => Self::new(StatusCode::NOT_FOUND, error.to_string()),
            _ => Self::bad(error.to_string()),
        }
    }
}

impl From<crate::io::Error> for Refusal {
    fn from(error: crate::io::Error) -> Self {
        Self::failure(error.to_string())
    }
}

/// Runs code that calls the user's own, and turns its panic into a failure. The world stays sound.
pub(super) fn catching_panics<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        Err(Refusal::failure(format!("the program panicked: {}", panic_message(&*panic))))
    })
}
