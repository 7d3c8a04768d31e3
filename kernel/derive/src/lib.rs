//! The derive and attribute macros of Throng.
