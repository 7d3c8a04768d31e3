//! Throng, side by side with its peers.
