//! Throng's built-in models and the throng binary.
