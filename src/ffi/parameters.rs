//! The types that a handler can take, and how each is found in a call.

use super::handler::{Binder, Frame, Signature};
use super::site::Buffer;
use super::*;
use crate::ir::ElementType;
use crate::runtime::Element;
use std::marker::PhantomData;
use std::ops::Deref;
use std::slice;

/// All of a call's attributes: an [`AttributeMap`], or a struct from [`attribute_struct!`](crate::attribute_struct).
#[derive(Debug)]
pub struct Attributes<'a, T = AttributeMap>(pub &'a T);

/// How many threads the run may use.
#[derive(Clone, Copy, Debug)]
pub struct Threads(pub usize);

/// The operands that no earlier parameter took, as an iterator of [`StridedMemrefView`].
pub struct RemainingOperands<'a>(slice::Iter<'a, Buffer>, Frame<'a>);

/// The results that no earlier parameter took, as an iterator of [`StridedMemrefViewMut`].
pub struct RemainingResults<'a>(slice::Iter<'a, Buffer>, Frame<'a>);

/// `&[T]` stands for an operand and `&mut [T]` for a result.
trait Access<'a> {
    const ROLE: &'static str;

    fn next(binder: &mut Binder<'_>) -> Result<Buffer, HandlerError>;

    /// # Safety
    /// As for [`Parameter::get`].
    unsafe fn get(buffer: &Buffer, frame: Frame<'a>) -> Self;

    /// The next buffer, which must be in the order `O` to be seen as `View`.
    fn next_dense<View: 'static, O: Order>(binder: &mut Binder<'_>) -> Result<Buffer, HandlerError> {
        let buffer = Self::next(binder)?;
        let wanted = O::layout(buffer.shape.rank());
        if buffer.lies_as(&wanted) {
            return Ok(buffer);
        }
        let (found, wanted) = (&buffer.layout.minor_to_major, wanted.minor_to_major);
        let view = binder.site.names.name(TypeKey::of::<View>());
        let Buffer { index, shape, .. } = &buffer;
        Err(format!(
            "{} {index} is {shape} with layout {found:?}, but the handler takes {view} with layout {wanted:?}",
            Self::ROLE
        )
        .into())
    }

    fn next_typed<T: Element, O: Order>(binder: &mut Binder<'_>) -> Result<Buffer, HandlerError> {
        let buffer = Self::next_dense::<TensorRef<'static, T>, O>(binder)?;
        if buffer.shape.element == T::TYPE {
            return Ok(buffer);
        }
        let view = binder.site.names.name(TypeKey::of::<TensorRef<'static, T>>());
        Err(format!("{} {} is {}, but the handler takes {view}", Self::ROLE, buffer.index, buffer.shape).into())
    }
}

impl<'a, T: Element> Access<'a> for &'a [T] {
    const ROLE: &'static str = "operand";

    fn next(binder: &mut Binder<'_>) -> Result<Buffer, HandlerError> {
        binder.next_operand()
    }

    unsafe fn get(buffer: &Buffer, frame: Frame<'a>) -> Self {
        if buffer.bytes == 0 {
            return &[];
        }
        // SAFETY: the operand is that long, and nothing writes it during the call.
        bytemuck::checked::cast_slice(unsafe { slice::from_raw_parts(frame.operands[buffer.index], buffer.bytes) })
    }
}

impl<'a, T: Element> Access<'a> for &'a mut [T] {
    const ROLE: &'static str = "result";

    fn next(binder: &mut Binder<'_>) -> Result<Buffer, HandlerError> {
        binder.next_result()
    }

    unsafe fn get(buffer: &Buffer, frame: Frame<'a>) -> Self {
        if buffer.bytes == 0 {
            return &mut [];
        }
        // SAFETY: the result is that long, and only one parameter is given it.
        let bytes = unsafe { slice::from_raw_parts_mut(frame.results[buffer.index], buffer.bytes) };
        if T::TYPE == ElementType::Pred {
            // Whatever was there before need not be a `bool`.
            bytes.iter_mut().for_each(|byte| *byte &= 1);
        }
        bytemuck::checked::cast_slice_mut(bytes)
    }
}

impl Signature<'_> {
    fn buffer<View: 'static>(&self, role: &str) -> String {
        format!("{role} {}", self.types.name(TypeKey::of::<View>()))
    }

    fn attribute<T: 'static>(&mut self) -> String {
        format!("{}: {}", self.attribute_names.next().map_or("?", |name| name), self.types.name(TypeKey::of::<T>()))
    }
}

/// Implements [`Parameter`]. Each row gives the type, its borrowed form, what is kept, and the three methods' bodies.
macro_rules! parameters {
    ($([$($generics:tt)*] $type:ty => $borrowed:ty, $bound:ty,
        |$signature:pat_param| $describe:expr, |$binder:pat_param| $bind:expr, |$kept:pat_param, $frame:pat_param| $get:expr;
    )*) => {$(
        impl<$($generics)*> Parameter for $type {
            type Bound = $bound;
            type Borrowed<'a> = $borrowed;

            fn describe($signature: &mut Signature<'_>) -> String {
                $describe
            }

            fn bind($binder: &mut Binder<'_>) -> Result<Self::Bound, HandlerError> {
                $bind
            }

            #[inline]
            unsafe fn get<'a>($kept: &'a Self::Bound, $frame: Frame<'a>) -> Self::Borrowed<'a> {
                $get
            }
        }
    )*};
}

// SAFETY, for each block in the rows below: the promise made to `Parameter::get` is passed on.
macro_rules! buffer_parameters {
    ($tensor:ident $remaining:ident $left:ident $($mutable:ident)?) => {
        parameters! {
            [T: Element, O: Order] $tensor<'_, T, O> => $tensor<'a, T, O>, Buffer,
                |signature| signature.buffer::<TensorRef<'static, T>>(<&$($mutable)? [T]>::ROLE),
                |binder| <&$($mutable)? [T]>::next_typed::<T, O>(binder),
                |buffer, frame| $tensor {
                    dims: &buffer.shape.dims,
                    elements: unsafe { Access::get(buffer, frame) },
                    order: PhantomData,
                };

            [] StridedMemrefView<'_, &$($mutable)? [u8]> => StridedMemrefView<'a, &'a $($mutable)? [u8]>, Buffer,
                |signature| signature.buffer::<StridedMemrefView<'static>>(<&$($mutable)? [u8]>::ROLE),
                |binder| <&$($mutable)? [u8]>::next(binder),
                |buffer, frame| StridedMemrefView {
                    dtype: buffer.shape.element,
                    sizes: &buffer.shape.dims,
                    strides: &buffer.strides,
                    data: unsafe { Access::get(buffer, frame) },
                };

            [] MemrefView<'_, &$($mutable)? [u8]> => MemrefView<'a, &'a $($mutable)? [u8]>, Buffer,
                |signature| signature.buffer::<MemrefView<'static>>(<&$($mutable)? [u8]>::ROLE),
                |binder| <&$($mutable)? [u8]>::next_dense::<MemrefView<'static>, RowMajor>(binder),
                |buffer, frame| MemrefView {
                    dtype: buffer.shape.element,
                    sizes: &buffer.shape.dims,
                    data: unsafe { Access::get(buffer, frame) },
                };

            [] FlatMemrefView<'_, &$($mutable)? [u8]> => FlatMemrefView<'a, &'a $($mutable)? [u8]>, Buffer,
                |signature| signature.buffer::<FlatMemrefView<'static>>(<&$($mutable)? [u8]>::ROLE),
                |binder| <&$($mutable)? [u8]>::next_dense::<FlatMemrefView<'static>, RowMajor>(binder),
                |buffer, frame| FlatMemrefView {
                    dtype: buffer.shape.element,
                    data: unsafe { Access::get(buffer, frame) },
                    borrow: PhantomData,
                };

            [] $remaining<'_> => $remaining<'a>, Vec<Buffer>,
                |signature| signature.buffer::<StridedMemrefView<'static>>(<&$($mutable)? [u8]>::ROLE) + "...",
                |binder| (0..binder.$left()).map(|_| <&$($mutable)? [u8]>::next(binder)).collect(),
                |buffers, frame| $remaining(buffers.iter(), frame);
        }

        impl<'a> Iterator for $remaining<'a> {
            type Item = StridedMemrefView<'a, &'a $($mutable)? [u8]>;

            fn next(&mut self) -> Option<Self::Item> {
                // SAFETY: the buffers and the frame came to `get` together, and each buffer is given out once.
                self.0.next().map(|buffer| unsafe { <Self::Item as Parameter>::get(buffer, self.1) })
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }
        }

        impl ExactSizeIterator for $remaining<'_> {}
    };
}

buffer_parameters!(TensorRef RemainingOperands operands_left);
buffer_parameters!(TensorMut RemainingResults results_left mut);

macro_rules! number_parameters {
    ($($number:ty),*) => {
        parameters! {$(
            [] $number => $number, $number,
                |signature| signature.attribute::<$number>(), |binder| binder.next_attribute(), |value, _| *value;
        )*}
    };
}

number_parameters!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

parameters! {
    [T: FromAttribute] &T => &'a T, T,
        |signature| signature.attribute::<T>(), |binder| binder.next_attribute(), |value, _| value;

    [] &str => &'a str, String,
        |signature| signature.attribute::<String>(), |binder| binder.next_attribute(), |text, _| text;

    [T: FromAttribute] Attributes<'_, T> => Attributes<'a, T>, T,
        |signature| signature.buffer::<T>("attributes"),
        |binder| {
            binder.sees_all_attributes = true;
            binder.site.attributes_as()
        },
        |value, _| Attributes(value);

    [] Threads => Threads, (), |_| "threads".to_owned(), |_| Ok(()), |_, frame| Threads(frame.run.threads);

    [T: Element, O: Order] TensorInPlace<'_, T, O> => TensorInPlace<'a, T, O>, (Buffer, Buffer),
        |signature| signature.buffer::<TensorRef<'static, T>>("operand and result"),
        |binder| bind_in_place::<T, O>(binder),
        |(operand, result), frame| {
            let (from, to) = (frame.operands[operand.index], frame.results[result.index]);
            // SAFETY: both are that long, and the operand is either this result or apart from every result.
            let elements = unsafe {
                if from != to && result.bytes > 0 {
                    to.copy_from_nonoverlapping(from, result.bytes);
                }
                Access::get(result, frame)
            };
            TensorInPlace { dims: &result.shape.dims, elements, order: PhantomData }
        };
}

impl<T: Element> Parameter for &[T]
where
    Vec<T>: FromAttribute,
{
    type Bound = Vec<T>;
    type Borrowed<'a> = &'a [T];

    fn describe(signature: &mut Signature<'_>) -> String {
        signature.attribute::<Vec<T>>()
    }

    fn bind(binder: &mut Binder<'_>) -> Result<Vec<T>, HandlerError> {
        binder.next_attribute()
    }

    unsafe fn get<'a>(values: &'a Vec<T>, _: Frame<'a>) -> &'a [T] {
        values
    }
}

fn bind_in_place<T: Element, O: Order>(binder: &mut Binder<'_>) -> Result<(Buffer, Buffer), HandlerError> {
    let (operand, result) = (<&[T]>::next_typed::<T, O>(binder)?, <&mut [T]>::next_typed::<T, O>(binder)?);
    if operand.shape.dims != result.shape.dims {
        let (from, to) = (&operand.shape, &result.shape);
        let places = format!("operand {} into result {}", operand.index, result.index);
        return Err(format!("the handler turns {places} in place, but they are {from} and {to}").into());
    }
    binder.updated_in[operand.index] = Some(result.index);
    Ok((operand, result))
}

impl<T> Deref for Attributes<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}
