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

// Calls the handler with no host in between, which shows how much of a call is the handler decoding its frame.
extern "C" XLA_FFI_Error* sum_repeatedly(XLA_FFI_CallFrame* frame) {
  XLA_FFI_Handler* volatile handler = sum;
  XLA_FFI_Error* error = nullptr;
  for (int call = 0; call < CALLS && !error; ++call) error = handler(frame);
  return error;
}
