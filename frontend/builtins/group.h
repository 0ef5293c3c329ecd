// A work-group as one row of work-items, in the order of its lanes.
#pragma once

#include "il.h"

INLINE size_t group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

INLINE size_t place_in_group(size_t x, size_t y, size_t z) {
  return (z * get_local_size(1) + y) * get_local_size(0) + x;
}

INLINE size_t place_in_group(void) {
  return place_in_group(get_local_id(0), get_local_id(1), get_local_id(2));
}
