#include "icd/image_format.h"

#include <CL/cl_half.h>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace taiga::icd {
namespace {

using enum isa::DataFormat;
using enum isa::NumberFormat;
using enum isa::Select;

struct ChannelOrder {
  cl_channel_order name;
  std::size_t channels;
  isa::Swizzle swizzle;
};

constexpr ChannelOrder orders[] = {
    {CL_R, 1, {x, zero, zero, one}},   {CL_A, 1, {zero, zero, zero, x}},
    {CL_RG, 2, {x, y, zero, one}},     {CL_RA, 2, {x, zero, zero, y}},
    {CL_RGBA, 4, {x, y, z, w}},        {CL_BGRA, 4, {z, y, x, w}},
    {CL_ARGB, 4, {y, z, w, x}},        {CL_INTENSITY, 1, {x, x, x, x}},
    {CL_LUMINANCE, 1, {x, x, x, one}},
};

struct ChannelType {
  cl_channel_type name;
  std::size_t bytes;
  std::array<isa::DataFormat, 3> data; ///< For one, two and four channels.
  isa::NumberFormat number;
  bool is_signed;
};

constexpr std::array of_8{x8, x8_8, x8_8_8_8};
constexpr std::array of_16{x16, x16_16, x16_16_16_16};
constexpr std::array of_32{x32, x32_32, x32_32_32_32};

constexpr ChannelType types[] = {
    {CL_SNORM_INT8, 1, of_8, normalized, true},
    {CL_SNORM_INT16, 2, of_16, normalized, true},
    {CL_UNORM_INT8, 1, of_8, normalized, false},
    {CL_UNORM_INT16, 2, of_16, normalized, false},
    {CL_SIGNED_INT8, 1, of_8, integer, true},
    {CL_SIGNED_INT16, 2, of_16, integer, true},
    {CL_SIGNED_INT32, 4, of_32, integer, true},
    {CL_UNSIGNED_INT8, 1, of_8, integer, false},
    {CL_UNSIGNED_INT16, 2, of_16, integer, false},
    {CL_UNSIGNED_INT32, 4, of_32, integer, false},
    {CL_HALF_FLOAT, 2, {x16_float, x16_16_float, x16_16_16_16_float}, scaled, true},
    {CL_FLOAT, 4, {x32_float, x32_32_float, x32_32_32_32_float}, scaled, true},
};

template <class Row, std::size_t count>
const Row* find_row(const Row (&rows)[count], cl_uint name) {
  const Row* row = std::find_if(rows, rows + count, [&](const Row& r) { return r.name == name; });
  return row == rows + count ? nullptr : row;
}

std::uint32_t pack_channel(const PixelFormat& format, std::uint32_t bits) {
  const auto real = std::bit_cast<float>(bits);
  const bool is_signed = format.hardware.is_signed;
  const std::int64_t most = (std::int64_t{1} << (format.channel_bytes * 8 - is_signed)) - 1;
  switch (format.hardware.number) {
  case normalized: {
    if (std::isnan(real)) return 0;
    const float unit = std::clamp(real, is_signed ? -1.0F : 0.0F, 1.0F);
    return std::lrint(unit * static_cast<float>(most));
  }
  case integer:
    return is_signed ? std::clamp<std::int64_t>(static_cast<std::int32_t>(bits), -most - 1, most)
                     : std::min<std::int64_t>(bits, most);
  default: return format.channel_bytes == 2 ? cl_half_from_float(real, CL_HALF_RTE) : bits;
  }
}

} // namespace

bool is_valid(const cl_image_format& format) {
  const cl_channel_type name = format.image_channel_data_type;
  const ChannelType* type = find_row(types, name);
  switch (format.image_channel_order) {
  case CL_RGB:
  case CL_RGBx:
    return name == CL_UNORM_SHORT_565 || name == CL_UNORM_SHORT_555 || name == CL_UNORM_INT_101010;
  case CL_BGRA:
  case CL_ARGB: return type != nullptr && type->bytes == 1;
  case CL_INTENSITY:
  case CL_LUMINANCE: return type != nullptr && type->number != integer;
  case CL_Rx:
  case CL_RGx: return type != nullptr;
  default: return type != nullptr && find_row(orders, format.image_channel_order) != nullptr;
  }
}

std::optional<PixelFormat> find_pixel_format(const cl_image_format& format) {
  const ChannelOrder* order = find_row(orders, format.image_channel_order);
  const ChannelType* type = find_row(types, format.image_channel_data_type);
  if (order == nullptr || type == nullptr || !is_valid(format)) return {};
  return PixelFormat{format,
                     {type->data[order->channels / 2], type->number, type->is_signed},
                     order->swizzle,
                     order->channels,
                     type->bytes};
}

std::vector<cl_image_format> supported_image_formats() {
  std::vector<cl_image_format> formats;
  for (const ChannelOrder& order : orders)
    for (const ChannelType& type : types)
      if (is_valid({order.name, type.name})) formats.push_back({order.name, type.name});
  return formats;
}

std::vector<std::byte> pack_pixel(const PixelFormat& format, const void* colour) {
  std::array<std::uint32_t, 4> components{};
  std::memcpy(components.data(), colour, sizeof components);
  std::vector<std::byte> pixel(format.bytes());
  for (std::size_t channel = 0; channel < format.channels; ++channel) {
    const auto* source =
        std::find(format.swizzle.begin(), format.swizzle.end(), static_cast<isa::Select>(channel));
    const std::uint32_t bits = pack_channel(format, components[source - format.swizzle.begin()]);
    std::memcpy(&pixel[channel * format.channel_bytes], &bits, format.channel_bytes);
  }
  return pixel;
}

} // namespace taiga::icd
