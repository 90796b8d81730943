// A handler that does next to nothing with 16 attributes, so that a call's time is its overhead.
#include <cstdint>

#include "xla/ffi/api/ffi.h"

namespace ffi = xla::ffi;
using Scalar = ffi::BufferR0<ffi::S32>;

template <typename... Attributes>
static ffi::Error Sum(Scalar x, ffi::Result<Scalar> y, Attributes... attributes) {
  *y->typed_data() = *x.typed_data() + (attributes + ...);
  return ffi::Error::Success();
}

#define FOUR_TYPES int32_t, int32_t, int32_t, int32_t
#define FOUR(prefix) .Attr<int32_t>(prefix "0").Attr<int32_t>(prefix "1").Attr<int32_t>(prefix "2").Attr<int32_t>(prefix "3")

XLA_FFI_DEFINE_HANDLER_SYMBOL(sum, (Sum<FOUR_TYPES, FOUR_TYPES, FOUR_TYPES, FOUR_TYPES>),
                              ffi::Ffi::Bind().Arg<Scalar>().Ret<Scalar>() FOUR("a") FOUR("b") FOUR("c") FOUR("d"));
