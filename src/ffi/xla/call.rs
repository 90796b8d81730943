//! Calls a handler through the C ABI. Everything in its frame but the data pointers is laid out at compile time.

use super::abi::{self, AttributeKind, AttributeValue, Buffers, Bytes, CallFrame, Header};
use super::host::{Api, Context, Instance};
use crate::ffi::attributes::Contents;
use crate::ffi::handler::Frame;
use crate::ffi::registry::Invoke;
use crate::ffi::{Attribute, AttributeMap, HandlerError, Run};
use crate::ir::{ElementType, Shape};
use std::cell::RefCell;
use std::ffi::c_int;
use std::ptr::{self, null, null_mut};
use std::slice;
use std::sync::Arc;

/// The symbols that a target is bound to.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    pub(super) execute: abi::Handler,
    pub(super) instantiate: Option<abi::Handler>,
    pub(super) deleter: Option<abi::Deleter>,
}

/// Checks the handler's version, and runs its instantiate stage.
pub fn bind(
    stages: Stages,
    attributes: AttributeMap,
    operands: &[Shape],
    results: &[Shape],
) -> Result<Box<dyn Invoke>, HandlerError> {
    let minor_version = minor_version(stages.execute)?;
    let operand_count = operands.iter().flat_map(Shape::leaves).count();
    let shapes: Vec<Shape> = operands.iter().chain(results).flat_map(Shape::leaves).cloned().collect();
    let call = Box::new(ForeignCall {
        execute: stages.execute,
        instance: Instance { minor_version, deleter: stages.deleter, ..Instance::default() },
        kinds: vec![abi::BUFFER; shapes.len()],
        buffers: shapes.iter().map(describe).collect::<Result<_, _>>()?,
        operand_count,
        dictionary: Dictionary::new(&attributes),
        _pointees: (shapes, attributes),
    });
    if let Some(instantiate) = stages.instantiate {
        let no_data = Frame { operands: &[], results: &[], run: Run::new(1) };
        // SAFETY: this stage may look at the buffers' shapes, but not at their data.
        unsafe { call.call(instantiate, abi::INSTANTIATE, &no_data, &mut Scratch::default()) }?;
    }
    Ok(call)
}

/// A buffer without its data. It points into `leaf`.
fn describe(leaf: &Shape) -> Result<abi::Buffer, HandlerError> {
    let (element, dims) = match leaf {
        Shape::Token => (abi::TOKEN, &[][..]),
        // XLA packs the narrow types, and we do not.
        Shape::Array(array)
            if array.is_static() && (array.element.bits() >= 8 || array.element == ElementType::Pred) =>
        {
            (array.element.number(), &array.dims[..])
        }
        other => return Err(format!("{other} cannot be passed to a handler in a library").into()),
    };
    let header = Header::of::<abi::Buffer>();
    Ok(abi::Buffer { header, element, data: null_mut(), rank: dims.len() as i64, dims: dims.as_ptr() })
}

/// Asks a handler which version of the API it was built for.
fn minor_version(handler: abi::Handler) -> Result<c_int, HandlerError> {
    let version = abi::Version { header: Header::of::<abi::Version>(), major: -1, minor: -1 };
    let mut metadata = abi::Metadata { size: size_of::<abi::Metadata>(), version, traits: 0, state_type: 0 };
    let (size, kind) = (size_of::<abi::MetadataExtension>(), abi::MetadataExtension::KIND);
    let extension = abi::MetadataExtension { size, kind, next: null(), metadata: &raw mut metadata };
    let instance = Instance { minor_version: abi::MINOR_VERSION, ..Instance::default() };
    let context = Context { instance: &instance, run: Run::new(1) };
    let mut frame = empty_frame(&context, &instance, abi::EXECUTE);
    frame.header.extension = &extension;
    // SAFETY: whoever opened the library vouched for its handlers, and this frame only asks for metadata.
    unsafe { finish(handler, &mut frame) }?;
    match (metadata.version.major, metadata.version.minor) {
        (0, minor @ 1..=abi::MINOR_VERSION) => Ok(minor),
        (-1, -1) => Err("the symbol did not answer as an XLA FFI handler does".into()),
        (major, minor) => Err(format!(
            "the handler was built for XLA FFI {major}.{minor}, but this host implements 0.1 to 0.{}",
            abi::MINOR_VERSION
        )
        .into()),
    }
}

fn empty_frame(context: &Context, instance: &Instance, stage: c_int) -> CallFrame {
    CallFrame {
        header: CallFrame::HEADER,
        api: Api::for_version(instance.minor_version),
        context,
        stage,
        operands: list(&[], &[]),
        results: list(&[], &[]),
        attributes: abi::Attributes::EMPTY,
        future: null(),
    }
}

fn list(buffers: &[*const abi::Buffer], kinds: &[c_int]) -> Buffers {
    let (count, kinds) = (buffers.len() as i64, kinds.as_ptr());
    Buffers { header: Header::of::<Buffers>(), count, kinds, buffers: buffers.as_ptr() }
}

/// Calls a handler, and waits if it finishes later.
///
/// # Safety
/// Every pointer in the frame must be valid for its stage.
#[inline(always)]
unsafe fn finish(handler: abi::Handler, frame: &mut CallFrame) -> Result<(), HandlerError> {
    // SAFETY: the caller's promise. An error is a box that the host made, and a future an `Arc` that it made.
    let (error, future) = unsafe {
        let error = handler(frame);
        (
            (!error.is_null()).then(|| Box::from_raw(error)),
            (!frame.future.is_null()).then(|| Arc::from_raw(frame.future)),
        )
    };
    let later = future.as_ref().and_then(|future| future.0.wait().as_ref());
    error.as_ref().or(later).map_or(Ok(()), |error| Err(error.message.to_string_lossy().into()))
}

struct ForeignCall {
    execute: abi::Handler,
    instance: Instance,
    /// The operands and then the results.
    buffers: Vec<abi::Buffer>,
    operand_count: usize,
    kinds: Vec<c_int>,
    dictionary: Dictionary,
    /// What `buffers` and `dictionary` point into.
    _pointees: (Vec<Shape>, AttributeMap),
}

// SAFETY: the pointers lead to the call's own heap memory, which nothing writes once it is bound.
unsafe impl Send for ForeignCall {}
// SAFETY: likewise. XLA, too, calls a handler from several threads at once.
unsafe impl Sync for ForeignCall {}

/// The part of a frame that differs between runs.
#[derive(Default)]
struct Scratch {
    buffers: Vec<abi::Buffer>,
    pointers: Vec<*const abi::Buffer>,
}

thread_local! {
    /// Kept so that a call allocates nothing.
    static SCRATCH: RefCell<Scratch> = const { RefCell::new(Scratch { buffers: Vec::new(), pointers: Vec::new() }) };
}

impl ForeignCall {
    /// # Safety
    /// For the execute stage, `data` must have a valid pointer for each array.
    #[inline(always)]
    unsafe fn call(
        &self,
        handler: abi::Handler,
        stage: c_int,
        data: &Frame<'_>,
        Scratch { buffers, pointers }: &mut Scratch,
    ) -> Result<(), HandlerError> {
        buffers.clone_from(&self.buffers);
        pointers.clear();
        let (operands, results) = buffers.split_at_mut(self.operand_count);
        let mut fill = |buffers: &mut [abi::Buffer], mut data: slice::Iter<'_, *mut u8>| {
            for buffer in buffers {
                if buffer.element != abi::TOKEN {
                    buffer.data = data.next().copied().unwrap_or_default();
                }
                pointers.push(buffer);
            }
        };
        // SAFETY: the two kinds of pointer have one layout.
        fill(operands, unsafe { slice::from_raw_parts(data.operands.as_ptr().cast(), data.operands.len()) }.iter());
        fill(results, data.results.iter());
        let (operands, results) = pointers.split_at(self.operand_count);
        let context = Context { instance: &self.instance, run: data.run };
        let mut frame = CallFrame {
            operands: list(operands, &self.kinds),
            results: list(results, &self.kinds),
            attributes: self.dictionary.as_abi(),
            ..empty_frame(&context, &self.instance, stage)
        };
        // SAFETY: the caller vouches for the data, and all else outlives the call.
        unsafe { finish(handler, &mut frame) }
    }
}

impl Invoke for ForeignCall {
    unsafe fn invoke(&self, frame: Frame<'_>) -> Result<(), HandlerError> {
        // SAFETY: the caller's promise is passed on.
        let call = |scratch: &mut Scratch| unsafe { self.call(self.execute, abi::EXECUTE, &frame, scratch) };
        // It is taken only if a handler runs a program of its own.
        SCRATCH.with(|kept| {
            kept.try_borrow_mut().map_or_else(|_| call(&mut Scratch::default()), |mut kept| call(&mut kept))
        })
    }
}

/// An attribute map as handlers read it. It points into the map's heap memory and into its own.
#[derive(Default)]
struct Dictionary {
    kinds: Vec<AttributeKind>,
    names: Vec<Bytes>,
    values: Vec<AttributeValue>,
    name_pointers: Vec<*const Bytes>,
    value_pointers: Vec<*const AttributeValue>,
    nested: Vec<Dictionary>,
}

impl Dictionary {
    fn new(attributes: &AttributeMap) -> Self {
        let mut dictionary = Self::default();
        for (name, attribute) in attributes {
            let (kind, value) = dictionary.encode(attribute);
            dictionary.kinds.push(kind);
            dictionary.names.push(Bytes::of(name.as_bytes()));
            dictionary.values.push(value);
        }
        dictionary.name_pointers = dictionary.names.iter().map(ptr::from_ref).collect();
        dictionary.value_pointers = dictionary.values.iter().map(ptr::from_ref).collect();
        dictionary
    }

    fn encode(&mut self, attribute: &Attribute) -> (AttributeKind, AttributeValue) {
        match attribute.contents() {
            Contents::Number(element, bytes) => {
                let scalar = abi::Scalar { element: element.number(), value: bytes.as_ptr() };
                (AttributeKind::Scalar, AttributeValue { scalar })
            }
            Contents::List(element, bytes) => {
                let count = bytes.len() / element.bytes();
                let array = abi::Array { element: element.number(), count, values: bytes.as_ptr() };
                (AttributeKind::Array, AttributeValue { array })
            }
            Contents::String(bytes) => (AttributeKind::String, AttributeValue { string: Bytes::of(bytes) }),
            Contents::Dictionary(entries) => {
                let dictionary = self.nested.push_mut(Self::new(entries)).as_abi();
                (AttributeKind::Dictionary, AttributeValue { dictionary })
            }
        }
    }

    fn as_abi(&self) -> abi::Attributes {
        abi::Attributes {
            count: self.kinds.len() as i64,
            kinds: self.kinds.as_ptr(),
            names: self.name_pointers.as_ptr(),
            values: self.value_pointers.as_ptr(),
            ..abi::Attributes::EMPTY
        }
    }
}
