//! Calls a handler through the C ABI. Everything in its frame but the data pointers is laid out at compile time.

use super::abi::{self, AttributeKind, AttributeValue, Buffers, Bytes, CallFrame, Header};
use super::host::{Api, Context, Instance};
use crate::ffi::attributes::Contents;
use crate::ffi::handler::Frame;
use crate::ffi::registry::Invoke;
use crate::ffi::site::Buffer;
use crate::ffi::{Attribute, AttributeMap, HandlerError, Run};
use crate::ir::{ElementType, Shape};
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::{self, null, null_mut};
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
    let describe =
        |shapes: &[Shape]| shapes.iter().flat_map(Shape::leaves).map(describe).collect::<Result<Vec<_>, _>>();
    let mut buffers = describe(operands)?;
    let operand_count = buffers.len();
    buffers.extend(describe(results)?);
    let call = Box::new(ForeignCall {
        execute: stages.execute,
        instance: Instance { minor_version, deleter: stages.deleter, ..Instance::default() },
        kinds: vec![abi::BUFFER; buffers.len()],
        buffers,
        operand_count,
        dictionary: Dictionary::new(&attributes),
        _attributes: attributes,
    });
    if let Some(instantiate) = stages.instantiate {
        // SAFETY: this stage may look at the buffers' shapes, but not at their data.
        unsafe { call.call(instantiate, abi::INSTANTIATE, std::iter::empty(), Run::new(1)) }?;
    }
    Ok(call)
}

/// An array, or `None` for a token.
fn describe(leaf: &Shape) -> Result<Option<Buffer>, HandlerError> {
    match leaf {
        Shape::Token => Ok(None),
        Shape::Array(array) if array.element.bits() >= 8 || array.element == ElementType::Pred => {
            Buffer::new(0, array).map(Some)
        }
        // XLA packs the narrow types, and we do not.
        other => Err(format!("{other} cannot be passed to a handler in a library").into()),
    }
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
    buffers: Vec<Option<Buffer>>,
    operand_count: usize,
    kinds: Vec<c_int>,
    dictionary: Dictionary,
    /// What `dictionary` points into.
    _attributes: AttributeMap,
}

// SAFETY: the pointers lead to the call's own heap memory, which nothing writes once it is bound.
unsafe impl Send for ForeignCall {}
// SAFETY: likewise. XLA, too, calls a handler from several threads at once.
unsafe impl Sync for ForeignCall {}

thread_local! {
    /// The part of a frame that differs between runs. It is kept so that a call allocates nothing.
    static BUFFERS: Cell<(Vec<abi::Buffer>, Vec<*const abi::Buffer>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

impl ForeignCall {
    /// # Safety
    /// For the execute stage, `data` must have a valid pointer for each array.
    unsafe fn call(
        &self,
        handler: abi::Handler,
        stage: c_int,
        mut data: impl Iterator<Item = *mut u8>,
        run: Run,
    ) -> Result<(), HandlerError> {
        let (mut buffers, mut pointers) = BUFFERS.take();
        let header = Header::of::<abi::Buffer>();
        buffers.clear();
        buffers.extend(self.buffers.iter().map(|buffer| match buffer {
            None => abi::Buffer { header, element: abi::TOKEN, data: null_mut(), rank: 0, dims: null() },
            Some(Buffer { shape, .. }) => abi::Buffer {
                header,
                element: shape.element.number(),
                data: data.next().unwrap_or_default(),
                rank: shape.rank() as i64,
                dims: shape.dims.as_ptr(),
            },
        }));
        pointers.clear();
        pointers.extend(buffers.iter().map(ptr::from_ref));
        let (operands, results) = pointers.split_at(self.operand_count);
        let context = Context { instance: &self.instance, run };
        let mut frame = CallFrame {
            operands: list(operands, &self.kinds),
            results: list(results, &self.kinds),
            attributes: self.dictionary.as_abi(),
            ..empty_frame(&context, &self.instance, stage)
        };
        // SAFETY: the caller vouches for the data, and all else outlives the call.
        let outcome = unsafe { finish(handler, &mut frame) };
        BUFFERS.set((buffers, pointers));
        outcome
    }
}

impl Invoke for ForeignCall {
    unsafe fn invoke(&self, frame: Frame<'_>) -> Result<(), HandlerError> {
        let data = frame.operands.iter().map(|operand| operand.cast_mut()).chain(frame.results.iter().copied());
        // SAFETY: the caller's promise is passed on.
        unsafe { self.call(self.execute, abi::EXECUTE, data, frame.run) }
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
