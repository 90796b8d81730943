//! The buffers of a program, and where each lives.

use crate::ir::ArrayLiteral;

/// A buffer, and the slot that holds its address in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BufferId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the arena, at this offset once that is assigned.
    Arena(usize),
    /// Nowhere whole: each thread holds the part that it is working on.
    Scratch,
    Parameter(usize),
    Result(usize),
    Constant(ArrayLiteral),
    /// It turned out to be another buffer.
    Alias(BufferId),
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub bytes: usize,
    pub place: Place,
    /// Leads, in the end, to one buffer for all that trade memory with this one. `None` if it trades with none.
    partner: Option<BufferId>,
}

#[derive(Default)]
pub struct Buffers(Vec<Buffer>);

impl std::ops::Index<BufferId> for Buffers {
    type Output = Buffer;

    fn index(&self, id: BufferId) -> &Buffer {
        &self.0[id.0 as usize]
    }
}

impl Buffers {
    pub fn ids(&self) -> impl ExactSizeIterator<Item = BufferId> + use<> {
        (0..self.0.len() as u32).map(BufferId)
    }

    pub fn add(&mut self, bytes: i64, place: Place) -> BufferId {
        self.0.push(Buffer { bytes: bytes as usize, place, partner: None });
        BufferId(self.0.len() as u32 - 1)
    }

    pub fn temporary(&mut self, bytes: i64) -> BufferId {
        self.add(bytes, Place::Arena(0))
    }

    /// The buffer that an alias stands for.
    pub fn resolve(&self, mut id: BufferId) -> BufferId {
        while let Place::Alias(other) = self[id].place {
            id = other;
        }
        id
    }

    /// Whether a buffer can still be given another place.
    pub fn is_movable(&self, id: BufferId) -> bool {
        matches!(self[id].place, Place::Arena(_)) && !self.is_swapped(id)
    }

    /// Whether a buffer trades memory with another.
    pub fn is_swapped(&self, id: BufferId) -> bool {
        self[self.resolve(id)].partner.is_some()
    }

    pub fn place(&mut self, id: BufferId, place: Place) {
        self.0[id.0 as usize].place = place;
    }

    /// Records that two buffers trade memory.
    pub fn pair(&mut self, a: BufferId, b: BufferId) {
        let (a, b) = (self.leader(a), self.leader(b));
        for id in [a, b] {
            self.0[id.0 as usize].partner = Some(a.min(b));
        }
    }

    /// One buffer for all that trade memory with each other.
    pub fn leader(&self, mut id: BufferId) -> BufferId {
        while let Some(partner) = self[id].partner.filter(|&partner| partner != id) {
            id = partner;
        }
        id
    }
}
