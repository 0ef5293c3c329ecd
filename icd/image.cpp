#include "icd/image.h"

#include "icd/entry.h"
#include "icd/platform.h"

#include <algorithm>

namespace taiga::icd {
namespace {

using enum il::ImageKind;
using enum device::SurfaceKind;
constexpr std::size_t side = limits::image_2d_size, layers = limits::image_array_size,
                      edge = limits::image_3d_size, texels = limits::image_buffer_size;

// clang-format off
constexpr ImageType types[] = {
    {CL_MEM_OBJECT_IMAGE1D,        "image1d_t",        image1d,        texture_1d,       false, 1, {side, 1, 1}},
    {CL_MEM_OBJECT_IMAGE1D_BUFFER, "image1d_buffer_t", image1d_buffer, texture_1d,       false, 1, {texels, 1, 1}},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY,  "image1d_array_t",  image1d_array,  texture_1d_array, true,  2, {side, layers, 1}},
    {CL_MEM_OBJECT_IMAGE2D,        "image2d_t",        image2d,        texture_2d,       false, 2, {side, side, 1}},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY,  "image2d_array_t",  image2d_array,  texture_2d_array, true,  3, {side, side, layers}},
    {CL_MEM_OBJECT_IMAGE3D,        "image3d_t",        image3d,        texture_3d,       false, 3, {edge, edge, edge}},
};
// clang-format on

cl_int read_format(const cl_image_format* format, Image& image) {
  if (format == nullptr) return fail(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is NULL");
  const auto [order, type] = *format;
  if (!is_valid(*format))
    return fail(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "channel order {:#x} and data type {:#x} make no format", order, type);
  const auto found = find_pixel_format(*format);
  if (!found)
    return fail(CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device has no channel order {:#x}", order);
  image.format = *found;
  return CL_SUCCESS;
}

cl_int read_size(const ImageType& type, const cl_image_desc& description, Image& image) {
  const Extent given{description.image_width, description.image_height, description.image_depth};
  std::copy_n(given.begin(), type.dimensions, image.size.begin());
  if (type.is_array) image.size[type.dimensions - 1] = description.image_array_size;
  for (unsigned i = 0; i < type.dimensions; ++i)
    if (image.size[i] == 0 || image.size[i] > type.largest[i])
      return fail(CL_INVALID_IMAGE_SIZE, "dimension {} is {}, but must be from 1 to {}", i,
                  image.size[i], type.largest[i]);
  return CL_SUCCESS;
}

cl_int read_host_pitches(const ImageType& type, const cl_image_desc& description, bool has_pointer,
                         Image& image, cl_int error) {
  Pitches& pitches = image.host_pitches;
  pitches = {description.image_row_pitch, type.has_slices() ? description.image_slice_pitch : 0};
  if (!has_pointer && pitches != Pitches{}) return fail(error, "a pitch is given without host_ptr");
  TAIGA_CL_TRY(from_api_pitches(type, image.in_bytes(image.size), pitches, error));
  if (pitches.row % image.format.bytes() != 0 || pitches.slice % pitches.row != 0)
    return fail(error, "the pitches {} and {} are not whole pixels and whole rows", pitches.row,
                pitches.slice);
  return CL_SUCCESS;
}

Created<cl_mem> view_buffer(Context& context, cl_mem_flags flags, const Image& image,
                            cl_mem handle) {
  auto* buffer = find<MemoryObject>(handle);
  if (buffer == nullptr || buffer->image || buffer->context.get() != &context)
    return fail(CL_INVALID_IMAGE_DESCRIPTOR, "the image needs a buffer of its own context");
  TAIGA_CL_TRY(inherit_flags(*buffer, flags));
  const std::size_t bytes = image.pitches().row;
  if (bytes > buffer->size)
    return fail(CL_INVALID_IMAGE_SIZE, "the image has {} bytes but its buffer only {}", bytes,
                buffer->size);
  const auto view = make<MemoryObject>(context, CL_MEM_OBJECT_IMAGE1D_BUFFER, flags, bytes);
  view->image = image;
  view->share(*buffer, 0);
  return publish(view);
}

/// The calls of 1.1 and that of 1.2 differ in the error that they give for a bad pitch.
Created<cl_mem> make_image(Context& context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* description, void* host_pointer, cl_int bad_pitch) {
  TAIGA_CL_TRY(check_memory_flags(flags));
  Image image;
  TAIGA_CL_TRY(read_format(format, image));
  const ImageType* type = description ? find_image_type(description->image_type) : nullptr;
  if (type == nullptr) return fail(CL_INVALID_IMAGE_DESCRIPTOR, "no type of image is described");
  const bool views_buffer = type->name == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (platform().is_opencl_3() && type->name == CL_MEM_OBJECT_IMAGE2D &&
      description->buffer != nullptr)
    return fail(CL_INVALID_OPERATION, "the device cannot make a 2D image from a buffer");
  if (description->num_mip_levels != 0 || description->num_samples != 0 ||
      (description->buffer != nullptr && !views_buffer))
    return fail(CL_INVALID_IMAGE_DESCRIPTOR, "{} has no mip levels, samples or buffer",
                type->in_source);
  TAIGA_CL_TRY(read_size(*type, *description, image));
  TAIGA_CL_TRY(check_host_pointer(flags, host_pointer));
  const bool has_pixels = host_pointer != nullptr || views_buffer;
  TAIGA_CL_TRY(read_host_pitches(*type, *description, has_pixels, image, bad_pitch));
  if (views_buffer) return view_buffer(context, flags, image, description->buffer);

  const std::size_t bytes = image.pitches().slice * image.size[2];
  if (bytes > platform().max_allocation())
    return fail(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the image has {} bytes, more than CL_DEVICE_MAX_MEM_ALLOC_SIZE ({})", bytes,
                platform().max_allocation());
  const auto memory =
      make<MemoryObject>(context, type->name, flags == 0 ? CL_MEM_READ_WRITE : flags, bytes);
  memory->image = image;
  TAIGA_CL_TRY(memory->allocate(host_pointer));
  return publish(memory);
}

Created<cl_mem> create_image(Context& context, cl_mem_flags flags, const cl_image_format* format,
                             const cl_image_desc* description, void* host_pointer) {
  return make_image(context, flags, format, description, host_pointer, CL_INVALID_IMAGE_DESCRIPTOR);
}

Created<cl_mem> create_image_from_list(Context& context, const cl_mem_properties* given,
                                       cl_mem_flags flags, const cl_image_format* format,
                                       const cl_image_desc* description, void* host_pointer) {
  std::vector<cl_properties> list;
  TAIGA_CL_TRY(read_property_list(given, {}, CL_INVALID_PROPERTY, list));
  const Created<cl_mem> image = create_image(context, flags, format, description, host_pointer);
  if (image.handle != nullptr)
    static_cast<MemoryObject*>(image.handle)->property_list = std::move(list);
  return image;
}

Created<cl_mem> create_image_2d(Context& context, cl_mem_flags flags, const cl_image_format* format,
                                std::size_t width, std::size_t height, std::size_t row_pitch,
                                void* host_pointer) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch};
  return make_image(context, flags, format, &description, host_pointer, CL_INVALID_IMAGE_SIZE);
}

Created<cl_mem> create_image_3d(Context& context, cl_mem_flags flags, const cl_image_format* format,
                                std::size_t width, std::size_t height, std::size_t depth,
                                std::size_t row_pitch, std::size_t slice_pitch,
                                void* host_pointer) {
  if (depth == 1) return fail(CL_INVALID_IMAGE_SIZE, "clCreateImage3D needs a depth of 2 or more");
  const cl_image_desc description{
      CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, row_pitch, slice_pitch};
  return make_image(context, flags, format, &description, host_pointer, CL_INVALID_IMAGE_SIZE);
}

cl_int get_supported_formats(Context& /*context*/, cl_mem_flags flags, cl_mem_object_type type,
                             cl_uint capacity, cl_image_format* formats, cl_uint* count) {
  TAIGA_CL_TRY(check_memory_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE));
  if (find_image_type(type) == nullptr)
    return fail(CL_INVALID_VALUE, "{:#x} is not a type of image", type);
  if (capacity == 0 && formats != nullptr) return fail(CL_INVALID_VALUE, "num_entries is 0");
  std::vector<cl_image_format> all = supported_image_formats();
  if ((flags & CL_MEM_KERNEL_READ_AND_WRITE) != 0) all.clear();
  if (formats != nullptr)
    std::copy_n(all.begin(), std::min<std::size_t>(capacity, all.size()), formats);
  if (count != nullptr) *count = all.size();
  return CL_SUCCESS;
}

cl_int get_image_info(MemoryObject& memory, cl_image_info name, Reply reply) {
  if (!memory.image) return fail(CL_INVALID_MEM_OBJECT, "the object is a buffer, not an image");
  const Image& image = *memory.image;
  const ImageType& type = *find_image_type(memory.type);
  const unsigned axes = type.dimensions - type.is_array;
  const Pitches pitches =
      to_api_pitches(memory, memory.host_memory != nullptr ? image.host_pitches : image.pitches());
  switch (name) {
  case CL_IMAGE_FORMAT: return reply.value<cl_image_format>(image.format.name);
  case CL_IMAGE_ELEMENT_SIZE: return reply.value<std::size_t>(image.format.bytes());
  case CL_IMAGE_ROW_PITCH: return reply.value<std::size_t>(pitches.row);
  case CL_IMAGE_SLICE_PITCH: return reply.value<std::size_t>(pitches.slice);
  case CL_IMAGE_WIDTH: return reply.value<std::size_t>(image.size[0]);
  case CL_IMAGE_HEIGHT: return reply.value<std::size_t>(axes > 1 ? image.size[1] : 0);
  case CL_IMAGE_DEPTH: return reply.value<std::size_t>(axes > 2 ? image.size[2] : 0);
  case CL_IMAGE_ARRAY_SIZE: return reply.value<std::size_t>(type.is_array ? image.size[axes] : 0);
  case CL_IMAGE_BUFFER: return reply.value<cl_mem>(memory.parent.get());
  case CL_IMAGE_NUM_MIP_LEVELS:
  case CL_IMAGE_NUM_SAMPLES: return reply.value<cl_uint>(0);
  default: return unknown_query(name);
  }
}

} // namespace

const ImageType* find_image_type(cl_mem_object_type name) {
  for (const ImageType& type : types)
    if (type.name == name) return &type;
  return nullptr;
}

const ImageType& image_type(il::ImageKind argument) {
  return *std::find_if(std::begin(types), std::end(types),
                       [&](const ImageType& type) { return type.argument == argument; });
}

Pitches to_api_pitches(const MemoryObject& image, const Pitches& pitches) {
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {pitches.row, pitches.row};
  return {pitches.row, find_image_type(image.type)->has_slices() ? pitches.slice : 0};
}

cl_int from_api_pitches(const ImageType& type, const Extent& extent, Pitches& pitches,
                        cl_int error) {
  if (pitches.row == 0) pitches.row = extent[0];
  if (pitches.row < extent[0])
    return fail(error, "the row pitch is {} but a row has {} bytes", pitches.row, extent[0]);
  const bool rows_are_layers = type.name == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const auto least = pitches.offset({0, rows_are_layers ? 1 : extent[1], 0});
  if (!least) return fail(error, "the row pitch {} is too large", pitches.row);
  if (pitches.slice == 0 || !type.has_slices()) pitches.slice = *least;
  if (pitches.slice < *least)
    return fail(error, "the slice pitch is {} but a slice has {} bytes", pitches.slice, *least);
  if (rows_are_layers) pitches = {pitches.slice, pitches.slice * extent[1]};
  return CL_SUCCESS;
}

device::Surface surface_of(const MemoryObject& image) {
  device::Surface surface;
  surface.kind = find_image_type(image.type)->surface;
  surface.base = image.address();
  surface.bytes = image.size;
  surface.format = image.image->format.hardware;
  surface.swizzle = image.image->format.swizzle;
  std::copy_n(image.image->size.begin(), 3, surface.extent.begin());
  surface.row_pitch = image.image->pitches().row;
  surface.slice_pitch = image.image->pitches().slice;
  return surface;
}

void add_image_entries(cl_icd_dispatch& table) {
  TAIGA_ENTRY(clCreateImage, create_image);
  TAIGA_ENTRY(clCreateImageWithProperties, create_image_from_list);
  TAIGA_ENTRY(clCreateImage2D, create_image_2d);
  TAIGA_ENTRY(clCreateImage3D, create_image_3d);
  TAIGA_ENTRY(clGetSupportedImageFormats, get_supported_formats);
  TAIGA_ENTRY(clGetImageInfo, get_image_info);
}

} // namespace taiga::icd
