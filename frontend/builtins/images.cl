// Images: reads go through the texture unit, writes through a typed UAV.
#include "il.h"

// Merging two calls would leave an image that is chosen at run time.
#define INSTRUCTION(NAME) __asm__("__il_image_" #NAME) __attribute__((overloadable, const, nomerge))

PURE uint __il_sampler_bits(sampler_t);

// The shape is width, height, depth or layers, and channel data type.
#define QUERIES(IMAGE)                                                                             \
  int4 shape(IMAGE) INSTRUCTION(shape);                                                            \
  int order(IMAGE) INSTRUCTION(order);                                                             \
  BUILTIN int get_image_width(IMAGE image) { return shape(image).x; }                              \
  BUILTIN int get_image_channel_data_type(IMAGE image) { return shape(image).w; }                  \
  BUILTIN int get_image_channel_order(IMAGE image) { return order(image); }
#define HEIGHT(IMAGE) BUILTIN int get_image_height(IMAGE image) { return shape(image).y; }
#define PLANE(IMAGE) HEIGHT(IMAGE) BUILTIN int2 get_image_dim(IMAGE image) { return shape(image).xy; }
#define LAYERS(IMAGE) BUILTIN size_t get_image_array_size(IMAGE image) { return shape(image).z; }
#define VOLUME(IMAGE)                                                                              \
  HEIGHT(IMAGE)                                                                                    \
  BUILTIN int get_image_depth(IMAGE image) { return shape(image).z; }                              \
  BUILTIN int4 get_image_dim(IMAGE image) { return (int4)(shape(image).xyz, 0); }

#define CHANNEL_TYPES(X, ...) X(f, float4, __VA_ARGS__) X(i, int4, __VA_ARGS__) X(ui, uint4, __VA_ARGS__)

// Coordinates in four lanes, with zeros where the image has no axis and for the mip level.
#define PADDING(T)                                                                                 \
  INLINE T##4 padded(T c) { return (T##4)(c, 0, 0, 0); }                                           \
  INLINE T##4 padded(T##2 c) { return (T##4)(c, 0, 0); }                                           \
  INLINE T##4 padded(T##4 c) { return (T##4)(c.xyz, 0); }
PADDING(int)
PADDING(float)

#define DIRECT_FUNCTIONS(SUFFIX, TEXEL, IMAGE, N)                                                  \
  BUILTIN TEXEL read_image##SUFFIX(read_only IMAGE image, int##N c) {                              \
    return as_##TEXEL(load(image, padded(c)));                                                     \
  }                                                                                                \
  BUILTIN void write_image##SUFFIX(write_only IMAGE image, int##N c, TEXEL texel) {                \
    store(image, padded(c), as_uint4(texel));                                                      \
  }
#define DIRECT(IMAGE, N)                                                                           \
  QUERIES(read_only IMAGE)                                                                         \
  QUERIES(write_only IMAGE)                                                                        \
  uint4 load(read_only IMAGE, int4) INSTRUCTION(load);                                             \
  void store(write_only IMAGE, int4, uint4) __asm__("__il_image_store")                            \
      __attribute__((overloadable, nomerge));                                                      \
  CHANNEL_TYPES(DIRECT_FUNCTIONS, IMAGE, N)

#define SAMPLED_FUNCTIONS(SUFFIX, TEXEL, IMAGE, N)                                                 \
  BUILTIN TEXEL read_image##SUFFIX(IMAGE image, sampler_t sampler, float##N c) {                   \
    const float4 at = with_layer(image, padded(c));                                                \
    if (__il_sampler_bits(sampler) & CLK_NORMALIZED_COORDS_TRUE)                                   \
      return as_##TEXEL(sample_normalized(image, at, sampler));                                    \
    return as_##TEXEL(sample(image, at, sampler));                                                 \
  }                                                                                                \
  BUILTIN TEXEL read_image##SUFFIX(IMAGE image, sampler_t sampler, int##N c) {                     \
    return as_##TEXEL(sample(image, with_layer(image, padded(convert_float##N(c))), sampler));     \
  }
// The layer of an array is rounded and clamped whatever the sampler says.
#define SAMPLED(IMAGE, N, LAYER_LANE)                                                              \
  DIRECT(IMAGE, N)                                                                                 \
  uint4 sample(IMAGE, float4, sampler_t) INSTRUCTION(sample);                                      \
  uint4 sample_normalized(IMAGE, float4, sampler_t) INSTRUCTION(sample_normalized);                \
  INLINE float4 with_layer(IMAGE image, float4 c) {                                                \
    if (LAYER_LANE != 0) c[LAYER_LANE] = clamp(rint(c[LAYER_LANE]), 0.0f, shape(image).z - 1.0f);  \
    return c;                                                                                      \
  }                                                                                                \
  CHANNEL_TYPES(SAMPLED_FUNCTIONS, IMAGE, N)

DIRECT(image1d_buffer_t, )
SAMPLED(image1d_t, , 0)
SAMPLED(image1d_array_t, 2, 1)
SAMPLED(image2d_t, 2, 0)
SAMPLED(image2d_array_t, 4, 2)
SAMPLED(image3d_t, 4, 0)

#define SIZES(ACCESS)                                                                              \
  LAYERS(ACCESS image1d_array_t)                                                                   \
  PLANE(ACCESS image2d_t)                                                                          \
  PLANE(ACCESS image2d_array_t)                                                                    \
  LAYERS(ACCESS image2d_array_t)                                                                   \
  VOLUME(ACCESS image3d_t)
SIZES(read_only)
SIZES(write_only)
