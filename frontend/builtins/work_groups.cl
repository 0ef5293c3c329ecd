// OpenCL C 3.0's work-group functions. No instruction moves data between lanes, so they go through
// the LDS. Each ends with a barrier, after which the next may use the same memory.
#include "group.h"

// bind_launch.cpp makes this an array with an element of that size for each work-item.
PURE local void* __il_group_scratch(uint element_bytes);

#define BROADCAST(T)                                                                               \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                          \
    local T* scratch = __il_group_scratch(sizeof(T));                                              \
    if (place_in_group() == place_in_group(x, y, z)) *scratch = value;                             \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    const T result = *scratch;                                                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    return result;                                                                                 \
  }                                                                                                \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {                                    \
    return work_group_broadcast(value, x, y, 0);                                                   \
  }                                                                                                \
  BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

// Each round of the scan doubles the run of values that a work-item has combined. It gives back the
// combination of the first `count` values.
#define SCANS(T, NAME, COMBINE, IDENTITY)                                                          \
  INLINE T scan_##NAME(T value, size_t count) {                                                    \
    local T* scratch = __il_group_scratch(sizeof(T));                                              \
    const size_t id = place_in_group();                                                            \
    scratch[id] = value;                                                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    for (size_t run = 1; run < group_size(); run *= 2) {                                           \
      if (id >= run) value = COMBINE(scratch[id - run], value);                                    \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                \
      scratch[id] = value;                                                                         \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                \
    }                                                                                              \
    const T result = count == 0 ? (T)(IDENTITY) : scratch[count - 1];                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    return result;                                                                                 \
  }                                                                                                \
  BUILTIN T work_group_reduce_##NAME(T value) { return scan_##NAME(value, group_size()); }         \
  BUILTIN T work_group_scan_inclusive_##NAME(T value) {                                            \
    return scan_##NAME(value, place_in_group() + 1);                                               \
  }                                                                                                \
  BUILTIN T work_group_scan_exclusive_##NAME(T value) {                                            \
    return scan_##NAME(value, place_in_group());                                                   \
  }

#define ADD(a, b) ((a) + (b))
#define FUNCTIONS(T, MIN, MAX, LOWEST, HIGHEST)                                                    \
  BROADCAST(T) SCANS(T, add, ADD, 0) SCANS(T, min, MIN, HIGHEST) SCANS(T, max, MAX, LOWEST)
FUNCTIONS(int, min, max, INT_MIN, INT_MAX)
FUNCTIONS(uint, min, max, 0, UINT_MAX)
FUNCTIONS(long, min, max, LONG_MIN, LONG_MAX)
FUNCTIONS(ulong, min, max, 0, ULONG_MAX)
FUNCTIONS(float, fmin, fmax, -INFINITY, INFINITY)
FUNCTIONS(double, fmin, fmax, -INFINITY, INFINITY)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
