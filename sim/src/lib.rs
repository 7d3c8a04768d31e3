//! The command line that every Throng model gets.
