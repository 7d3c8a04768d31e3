//! Who may talk to the inspector: whoever has its address, and no other site's page.
//!
//! The token is the first part of every path, so the page's relative links carry it and no cookie
//! is needed. `Host` stops a foreign name that resolves to this machine, and `Origin` a foreign page.

use hyper::header::{HOST, ORIGIN};
use hyper::{Request, StatusCode};

use super::protocol::Refusal;
use crate::io::{Error, Result};

pub(super) struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub(super) fn new(port: u16) -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|error| Error::Failure(format!("cannot make a random token: {error}")))?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(bytes)) })
    }

    pub(super) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Returns the path after the token.
    pub(super) fn admit<'a, B>(&self, request: &'a Request<B>) -> Result<&'a str, Refusal> {
        let refuse = |cause| Err(Refusal::new(StatusCode::FORBIDDEN, cause));
        let all = |name| request.headers().get_all(name).iter().map(|it| it.to_str().unwrap_or(""));
        let target = request.uri().authority().map(|it| it.as_str());
        if all(HOST).count() != 1 || !all(HOST).chain(target).all(|host| self.is_own(host)) {
            return refuse("the Host is not the inspector's; use the address that was printed");
        }
        if !all(ORIGIN).all(|it| it.strip_prefix("http://").is_some_and(|it| self.is_own(it))) {
            return refuse("the Origin is not the inspector's; other sites may not call it");
        }
        let path = request.uri().path().strip_prefix('/').unwrap_or_default();
        let (token, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        if !constant_time_eq::constant_time_eq(token.as_bytes(), self.token.as_bytes()) {
            return refuse("the token is missing or wrong; use the address that was printed");
        }
        Ok(rest)
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
            && port == self.port.to_string()
    }
}
