//! Groups kernels that work on the same rows, so that a band of rows passes through all of them while it is in the cache.
//!
//! This is how a reduction fuses with its users and a product with its epilogue. What only a group sees is never
//! stored whole, and threads meet once for the group and not once for each kernel.

use super::tasks::{Touch, gcd};
use super::{BufferId, Buffers, Place, Plan, Task};
use crate::codegen::target::Target;
use rustc_hash::FxHashMap;

/// The cost, in instructions, from which sharing work pays for handing it over.
pub(super) const WORTH_THREADS: f64 = 40_000.0;
/// The bytes that a block of bands may touch.
const BLOCK_BYTES: usize = 48 << 10;
/// How many groups a task may move back past to join an earlier one.
const REACH: usize = 6;
const MAX_TASKS: usize = 32;

/// Tasks that run band by band. Each band of each depends only on the same band of those before it.
#[derive(Debug)]
pub struct Group {
    pub tasks: Vec<Task>,
    pub bands: i64,
    /// How many bands a thread takes at a time.
    pub block: i64,
    pub is_threaded: bool,
}

impl Group {
    pub fn touches(&self) -> impl Iterator<Item = &Touch> {
        self.tasks.iter().flat_map(|task| &task.touches)
    }

    /// The group's uses of buffers that a task also uses, each with the task's.
    fn shared<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = (&'a Touch, &'a Touch)> {
        self.touches().flat_map(|own| {
            task.touches.iter().filter(|other| other.buffer == own.buffer).map(move |other| (own, other))
        })
    }

    fn conflicts_with(&self, task: &Task) -> bool {
        self.shared(task).any(|(own, other)| own.writes || other.writes)
    }

    /// How many bands the group would have with a task in it, if that is worth having.
    fn bands_with(&self, task: &Task, threads: i64) -> Option<i64> {
        let conflicts = self.shared(task).filter(|(own, other)| own.writes || other.writes);
        let bands =
            conflicts.fold(gcd(self.bands, task.rows), |bands, (own, other)| gcd(bands, gcd(own.bands, other.bands)));
        let gains = self.shared(task).any(|(own, other)| gcd(own.bands, other.bands) % bands == 0);
        let splits_well = bands > 1 && (bands % threads == 0 || bands >= 4 * threads);
        (gains && splits_well && self.tasks.len() < MAX_TASKS).then_some(bands)
    }
}

pub(super) fn group(tasks: Vec<Task>, buffers: &Buffers, target: &Target) -> Vec<Group> {
    let (mut groups, threads): (Vec<Group>, _) = (Vec::new(), target.threads as i64);
    for mut task in tasks {
        task.touches.iter_mut().for_each(|touch| touch.buffer = buffers.resolve(touch.buffer));
        match target.optimize.then(|| host(&mut groups, &task, threads)).flatten() {
            Some((place, bands)) => {
                groups[place].bands = bands;
                groups[place].tasks.push(task);
            }
            None => groups.push(Group { bands: task.rows, tasks: vec![task], block: 0, is_threaded: false }),
        }
    }
    for group in &mut groups {
        let cost: f64 = group.tasks.iter().map(|task| task.cost).sum();
        group.is_threaded = threads > 1 && group.bands > 1 && cost >= WORTH_THREADS;
        let banded: FxHashMap<BufferId, usize> = group
            .touches()
            .filter(|touch| touch.bands % group.bands == 0)
            .map(|touch| (touch.buffer, buffers[touch.buffer].bytes))
            .collect();
        let for_cache =
            if group.tasks.len() > 1 { banded.values().sum::<usize>().div_ceil(BLOCK_BYTES) as i64 } else { 1 };
        // Several blocks for each thread let one make up for another that is held up.
        let for_threads =
            if group.is_threaded { ((cost / WORTH_THREADS) as i64 / threads).clamp(1, 16) * threads } else { 1 };
        let blocks = for_cache.max(for_threads);
        group.block =
            if for_cache > for_threads { group.bands / blocks } else { (group.bands + blocks - 1) / blocks }.max(1);
    }
    groups
}

/// Finds a recent group for a task to join, and the bands that it would then have. Later groups that the task must
/// wait for, such as the packing of its weights, move ahead of that one.
fn host(groups: &mut [Group], task: &Task, threads: i64) -> Option<(usize, i64)> {
    let mut awaited: Vec<usize> = Vec::new();
    for place in (0..groups.len()).rev().take(REACH) {
        let is_awaited =
            awaited.iter().flat_map(|&later| &groups[later].tasks).any(|later| groups[place].conflicts_with(later));
        if !is_awaited && let Some(bands) = groups[place].bands_with(task, threads) {
            for (moved, &later) in awaited.iter().rev().enumerate() {
                groups[place + moved..=later].rotate_right(1);
            }
            return Some((place + awaited.len(), bands));
        }
        if is_awaited || groups[place].conflicts_with(task) {
            awaited.push(place);
        }
    }
    None
}

/// Shrinks each buffer that lives and dies in one group to the block that each thread is working on.
pub(super) fn keep_in_scratch(plan: &mut Plan) {
    let mut users = vec![0; plan.buffers.ids().len()];
    let touched = plan.runs.iter().flatten().flat_map(Group::touches).map(|touch| touch.buffer);
    for buffer in touched.chain(plan.evaluations.iter().flat_map(|evaluation| &evaluation.buffers).copied()) {
        users[plan.buffers.resolve(buffer).0 as usize] += 1;
    }
    for group in plan.runs.iter().flatten().filter(|group| group.tasks.len() > 1) {
        for written in group.touches().filter(|touch| touch.writes).map(|touch| touch.buffer) {
            let touches = || group.touches().filter(|touch| touch.buffer == written);
            let is_private =
                touches().count() == users[written.0 as usize] && touches().all(|touch| touch.bands % group.bands == 0);
            if is_private && plan.buffers.is_movable(written) {
                plan.buffers.place(written, Place::Scratch);
            }
        }
    }
}
