#pragma once

#include "isa/format.h"

#include <CL/cl.h>
#include <cstddef>
#include <optional>
#include <vector>

namespace taiga::icd {

/// An OpenCL image format as the texture unit and the RATs see it.
struct PixelFormat {
  cl_image_format name{};
  isa::Format hardware;
  isa::Swizzle swizzle = isa::identity_swizzle;
  std::size_t channels = 1;
  std::size_t channel_bytes = 1;

  std::size_t bytes() const { return channels * channel_bytes; }
};

/// Whether the specification allows this channel order with this data type.
bool is_valid(const cl_image_format& format);

/// None for a format that the device lacks.
std::optional<PixelFormat> find_pixel_format(const cl_image_format& format);
std::vector<cl_image_format> supported_image_formats();

/// The pixel that write_image stores for four floats, ints or uints, whichever the format takes.
std::vector<std::byte> pack_pixel(const PixelFormat& format, const void* colour);

} // namespace taiga::icd
