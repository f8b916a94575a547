// The half-precision types as mlx-rs expects bindgen to see them on Apple silicon.

#include <stdint.h>

// This takes the place of mlx-c's half.h.
#define MLX_HALF_H
#define HAS_FLOAT16
#define HAS_BFLOAT16
typedef uint16_t float16_t;
typedef uint16_t bfloat16_t;
