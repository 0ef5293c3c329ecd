// Work-item functions and synchronisation.
#include "il.h"

// Elements of cb0, as in il/metadata.h.
enum { GLOBAL_SIZE = 0, GROUP_COUNT = 2, GLOBAL_OFFSET = 6, GROUP_OFFSET = 7 };

INLINE size_t along(uint3 values, uint dimension, size_t beyond) {
  return dimension < 3 ? values[dimension] : beyond;
}

BUILTIN uint get_work_dim(void) { return __il_cb0(GLOBAL_SIZE).w; }
BUILTIN size_t get_global_size(uint d) { return along(__il_cb0(GLOBAL_SIZE).xyz, d, 1); }
BUILTIN size_t get_local_size(uint d) { return along(__il_group_size(), d, 1); }
BUILTIN size_t get_num_groups(uint d) { return along(__il_cb0(GROUP_COUNT).xyz, d, 1); }
BUILTIN size_t get_global_offset(uint d) { return along(__il_cb0(GLOBAL_OFFSET).xyz, d, 0); }
BUILTIN size_t get_local_id(uint d) { return along(__il_local_id(), d, 0); }

BUILTIN size_t get_global_id(uint d) {
  return along(__il_absolute_id(), d, 0) + get_global_offset(d);
}

BUILTIN size_t get_group_id(uint d) {
  return along(__il_group_id(), d, 0) + along(__il_cb0(GROUP_OFFSET).xyz, d, 0);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __il_barrier(flags); }
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __il_fence(flags); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __il_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __il_fence(flags); }
