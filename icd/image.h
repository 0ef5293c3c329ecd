#pragma once

#include "device/launch.h"
#include "icd/memory.h"
#include "il/metadata.h"

namespace taiga::icd {

/// One of the six types of image.
struct ImageType {
  cl_mem_object_type name;
  const char* in_source;
  il::ImageKind argument;
  device::SurfaceKind surface;
  bool is_array;
  unsigned dimensions; ///< The layers of an array are the last.
  Extent largest;

  bool has_slices() const { return is_array || dimensions == 3; }
};

const ImageType* find_image_type(cl_mem_object_type name);
const ImageType& image_type(il::ImageKind argument);

/// Pitches as the API gives and takes them. A 1D array's layers are rows here and slices there.
Pitches to_api_pitches(const MemoryObject& image, const Pitches& pitches);

/// Reads the pitches that the application gives for its own copy of `extent`; 0 means tight.
[[nodiscard]] cl_int from_api_pitches(const ImageType& type, const Extent& extent, Pitches& pitches,
                                      cl_int error);

device::Surface surface_of(const MemoryObject& image);

} // namespace taiga::icd
