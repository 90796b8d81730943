//! Where the time of a run went.

use super::launch::Launch;
use crate::diagnostic::Position;
use std::fmt;
use std::time::Duration;

/// The time of a run, kernel by kernel.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The whole run. What the kernels do not account for is scalar code.
    pub total: Duration,
    /// The kernels that ran, slowest first.
    pub kernels: Vec<KernelTime>,
}

/// The time of one fused kernel.
#[derive(Clone, Debug)]
pub struct KernelTime {
    /// The last op of each of its stages, and where that is in the program.
    pub ops: Vec<(&'static str, Option<Position>)>,
    /// How often it ran.
    pub calls: u64,
    /// The time of all its calls.
    pub time: Duration,
    /// The size of the arrays that one call reads and writes.
    pub bytes: usize,
    /// The multiplications and additions of the products in one call.
    pub flops: f64,
}

impl Profile {
    pub(super) fn new<'a>(total: Duration, launches: impl Iterator<Item = (&'a Launch, (u64, Duration))>) -> Self {
        let kernel = |(launch, (calls, time)): (&Launch, _)| {
            let ops = launch.tasks.iter().map(|task| (task.op, task.position)).collect();
            KernelTime { ops, calls, time, bytes: launch.bytes, flops: launch.flops }
        };
        let mut kernels: Vec<_> = launches.map(kernel).filter(|kernel| kernel.calls > 0).collect();
        kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.time));
        Self { total, kernels }
    }

    /// Turns byte offsets in the program's text into lines and columns.
    pub fn locate(&mut self, text: &[u8]) {
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', text).collect();
        for (_, position) in self.kernels.iter_mut().flat_map(|kernel| &mut kernel.ops) {
            if let Some(Position::Span(span)) = *position {
                let line = ends.partition_point(|&end| end < span.start);
                let column = span.start - line.checked_sub(1).map_or(0, |before| ends[before] + 1);
                *position = Some(Position::LineColumn(line as u32 + 1, column as u32 + 1));
            }
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |time: Duration| 100.0 * time.as_secs_f64() / self.total.as_secs_f64();
        writeln!(f, "{:>10} {:>6} {:>7} {:>8} {:>7}  ops (line)", "ms", "%", "calls", "GFLOP/s", "GB/s")?;
        for KernelTime { ops, calls, time, bytes, flops } in &self.kernels {
            let rate = |amount: f64| amount * *calls as f64 / time.as_secs_f64() / 1e9;
            let flops = if *flops > 0.0 { format!("{:.1}", rate(*flops)) } else { "-".into() };
            write!(
                f,
                "{:10.3} {:6.1} {calls:7} {flops:>8} {:7.1} ",
                time.as_secs_f64() * 1e3,
                share(*time),
                rate(*bytes as f64)
            )?;
            for (op, position) in ops {
                match position {
                    Some(Position::LineColumn(line, _)) => write!(f, " {op}({line})")?,
                    _ => write!(f, " {op}")?,
                }
            }
            writeln!(f)?;
        }
        let rest = self.total.saturating_sub(self.kernels.iter().map(|kernel| kernel.time).sum());
        writeln!(f, "{:10.3} {:6.1} {:24}  scalar code and control flow", rest.as_secs_f64() * 1e3, share(rest), "")
    }
}
