//! A program that goes on while the test watches it.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command, Output, Stdio};

use crate::succeed;

/// A process with pipes for its output, which is killed when this is dropped.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    /// Only Linux tells it.
    pub fn peak_kilobytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Sends it a [`signal`], and waits until it has ended.
    pub fn stop_with(mut self, name: &str) -> Output {
        signal(name, self.id());
        self.0.take().unwrap().wait_with_output().unwrap()
    }
}

impl Deref for Running {
    type Target = Child;

    fn deref(&self) -> &Child {
        self.0.as_ref().unwrap()
    }
}

impl DerefMut for Running {
    fn deref_mut(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// Sends a signal of Unix, such as `INT`, to a process.
pub fn signal(name: &str, process: u32) {
    succeed(Command::new("sh").args(["-c", &format!("kill -s {name} {process}")]));
}
