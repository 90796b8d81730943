//! On a terminal, says what a command is busy with once that has taken a second.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

struct Progress {
    stage: Option<&'static str>,
    is_shown: bool,
}

static PROGRESS: Mutex<Progress> = Mutex::new(Progress { stage: None, is_shown: false });

/// Names the work that starts now.
pub fn stage(stage: &'static str) {
    set(Some(stage));
}

/// Writes a line to standard error, whose own failure there is nowhere to report.
pub fn note(text: impl std::fmt::Display) {
    stop();
    let _ = writeln!(io::stderr(), "{text}");
}

/// Clears the line, for output that follows.
pub fn stop() {
    set(None);
}

fn set(stage: Option<&'static str>) {
    let mut progress = PROGRESS.lock().unwrap_or_else(PoisonError::into_inner);
    if std::mem::replace(&mut *progress, Progress { stage, is_shown: false }).is_shown {
        let _ = write!(io::stderr(), "\r\x1b[K");
    }
}

/// Shows each stage from here on. If there is no thread for that, the work goes on unseen.
pub fn start() {
    if io::stderr().is_terminal() {
        let _ = std::thread::Builder::new().spawn(show);
    }
}

fn show() {
    let start = Instant::now();
    loop {
        std::thread::sleep(Duration::from_secs(1));
        let mut progress = PROGRESS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stage) = progress.stage {
            progress.is_shown = write!(io::stderr(), "\r\x1b[K{stage}: {} s", start.elapsed().as_secs()).is_ok();
        }
    }
}
