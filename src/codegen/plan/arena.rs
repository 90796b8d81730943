//! Lays the temporary buffers out in one arena. Those that are never needed at the same time share memory.

use super::{BufferId, Buffers, Place, Plan, Step};
use crate::runtime::Array;
use std::collections::{BTreeMap, BTreeSet};

/// Gives each buffer in the arena its offset, and returns the arena's size.
pub(super) fn assign(plan: &mut Plan) -> usize {
    let mut timeline = Timeline {
        plan,
        buffers: &plan.buffers,
        now: 0,
        spans: vec![None; plan.buffers.ids().len()],
        loops: Vec::new(),
    };
    timeline.walk(&plan.steps);
    let spans = timeline.spans;
    let mut events = Vec::new();
    for id in plan.buffers.ids().filter(|&id| matches!(plan.buffers[id].place, Place::Arena(_))) {
        if let Some((first, last)) = spans[plan.buffers.leader(id).0 as usize] {
            let size = std::cmp::Reverse(plan.buffers[id].bytes.max(1).next_multiple_of(Array::ALIGNMENT));
            events.extend([(first, false, size, id), (last, true, size, id)]);
        }
    }
    events.sort_unstable();
    let mut arena = Arena::default();
    for (_, is_end, size, id) in events {
        match plan.buffers[id].place {
            Place::Arena(offset) if is_end => arena.free(offset, size.0),
            _ => plan.buffers.place(id, Place::Arena(arena.allocate(size.0))),
        }
    }
    arena.size
}

/// Finds when each buffer is first and last needed.
struct Timeline<'a> {
    plan: &'a Plan,
    buffers: &'a Buffers,
    now: usize,
    spans: Vec<Option<(usize, usize)>>,
    /// For each loop that we are in, when it began and the older buffers that it needs on every trip.
    loops: Vec<(usize, Vec<BufferId>)>,
}

impl Timeline<'_> {
    fn walk(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                &Step::Evaluate(evaluation) => self.touch(self.plan.evaluations[evaluation].buffers.iter().copied()),
                &Step::Run(run) => {
                    self.plan.runs[run].iter().for_each(|group| self.touch(group.touches().map(|touch| touch.buffer)))
                }
                Step::Branch(branch) => branch.branches.iter().for_each(|(steps, _)| self.walk(steps)),
                Step::Loop(while_loop) => {
                    self.loops.push((self.now, Vec::new()));
                    self.walk(&while_loop.condition);
                    self.walk(&while_loop.body);
                    self.touch(while_loop.swaps.iter().map(|&(home, _)| home));
                    let (_, needed) = self.loops.pop().unwrap_or_default();
                    self.touch(needed.into_iter());
                }
            }
        }
    }

    fn touch(&mut self, buffers: impl Iterator<Item = BufferId>) {
        self.now += 1;
        for buffer in buffers.map(|buffer| self.buffers.leader(self.buffers.resolve(buffer))) {
            let (first, last) = self.spans[buffer.0 as usize].get_or_insert((self.now, self.now));
            *last = self.now;
            if let Some((_, needed)) = self.loops.iter_mut().find(|(began, _)| *first <= *began) {
                needed.push(buffer);
            }
        }
    }
}

/// A best-fit allocator that only counts.
#[derive(Default)]
struct Arena {
    size: usize,
    /// The sizes of the gaps by offset, and the same gaps as pairs of size and offset.
    gaps: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
}

impl Arena {
    fn allocate(&mut self, size: usize) -> usize {
        let fitting = self.by_size.range((size, 0)..).next().map(|&(gap, offset)| (offset, gap));
        let at_end = self
            .gaps
            .last_key_value()
            .map(|(&offset, &gap)| (offset, gap))
            .filter(|(offset, gap)| offset.saturating_add(*gap) == self.size);
        let (offset, gap) = fitting.or(at_end).unwrap_or((self.size, 0));
        self.close(offset, gap);
        if gap > size {
            self.open(offset + size, gap - size);
        }
        self.size = self.size.max(offset.saturating_add(size));
        offset
    }

    fn free(&mut self, mut offset: usize, size: usize) {
        let mut end = offset.saturating_add(size);
        if let Some(&after) = self.gaps.get(&end) {
            self.close(end, after);
            end += after;
        }
        if let Some((&start, &before)) =
            self.gaps.range(..offset).next_back().filter(|&(start, before)| start + before == offset)
        {
            self.close(start, before);
            offset = start;
        }
        self.open(offset, end - offset);
    }

    fn open(&mut self, offset: usize, size: usize) {
        self.gaps.insert(offset, size);
        self.by_size.insert((size, offset));
    }

    fn close(&mut self, offset: usize, size: usize) {
        self.gaps.remove(&offset);
        self.by_size.remove(&(size, offset));
    }
}
