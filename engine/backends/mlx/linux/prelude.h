// Included before mlx-c's sources, which assume an Apple toolchain.

#include <string>

#include "mlx/types/half_types.h"

// mlx-c leaves out its half-precision functions except on ARM, and mlx-rs links to them.
#ifndef __aarch64__
#define HAS_FLOAT16
#define HAS_BFLOAT16
using mlx::core::bfloat16_t;
using mlx::core::float16_t;
#endif

// g++ 12 has no std::format. mlx-c uses it only for the errors of custom file readers and writers,
// of which Bezel has none.
#if __has_include(<format>)
#include <format>
#else
namespace std {
string format(const char* message, const auto&...) {
  return message;
}
}  // namespace std
#endif
