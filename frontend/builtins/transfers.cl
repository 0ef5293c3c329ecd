// Vector loads and stores, and async copies. They take a size_t, which libclc's may have too wide.
#include "group.h"

#define ELEMENT_TYPES(EACH, X) INTEGER_TYPES(EACH, X) EACH(X, float) EACH(X, double)

// A vector that is aligned only as its elements are.
#define UNALIGNED(T, N) typedef T##N __attribute__((aligned(sizeof(T)))) Unaligned

#define LOAD(T, N, SPACE)                                                                          \
  BUILTIN T##N vload##N(size_t offset, const SPACE T *p) {                                         \
    UNALIGNED(T, N);                                                                               \
    return *(const SPACE Unaligned *)(p + offset * N);                                             \
  }
#define LOADS(T, SPACE)                                                                            \
  LOAD(T, 2, SPACE) LOAD(T, 4, SPACE) LOAD(T, 8, SPACE) LOAD(T, 16, SPACE)                         \
  BUILTIN T##3 vload3(size_t offset, const SPACE T *p) {                                           \
    const SPACE T *first = p + offset * 3;                                                         \
    return (T##3)(first[0], first[1], first[2]);                                                   \
  }

#define STORE(T, N, SPACE)                                                                         \
  BUILTIN void vstore##N(T##N values, size_t offset, SPACE T *p) {                                 \
    UNALIGNED(T, N);                                                                               \
    *(SPACE Unaligned *)(p + offset * N) = values;                                                 \
  }
#define STORES(T, SPACE)                                                                           \
  STORE(T, 2, SPACE) STORE(T, 4, SPACE) STORE(T, 8, SPACE) STORE(T, 16, SPACE)                     \
  BUILTIN void vstore3(T##3 values, size_t offset, SPACE T *p) {                                   \
    SPACE T *first = p + offset * 3;                                                               \
    vstore2(values.xy, 0, first);                                                                  \
    first[2] = values.z;                                                                           \
  }

#define WRITABLE_SPACES(X, T) X(T, global) X(T, local) X(T, private)
#define ALL_SPACES(X, T) WRITABLE_SPACES(X, T) X(T, constant)
ELEMENT_TYPES(ALL_SPACES, LOADS)
ELEMENT_TYPES(WRITABLE_SPACES, STORES)

// The copy is done at once, and wait_group_events is a barrier.
#define COPY(T, WHOLE, TO, TO_STRIDE, FROM, FROM_STRIDE)                                           \
  BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count,        \
                                                size_t stride, event_t event) {                    \
    for (size_t i = place_in_group(); i < count; i += group_size())                                \
      ((TO WHOLE *)to)[i * TO_STRIDE] = ((const FROM WHOLE *)from)[i * FROM_STRIDE];               \
    return event;                                                                                  \
  }                                                                                                \
  BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count,                \
                                        event_t event) {                                           \
    return async_work_group_strided_copy(to, from, count, 1, event);                               \
  }
#define COPIES(T, WHOLE)                                                                           \
  COPY(T, WHOLE, local, 1, global, stride)                                                         \
  COPY(T, WHOLE, global, stride, local, 1)                                                         \
  BUILTIN void prefetch(const global T *address, size_t count) {}

// The specification has three elements copied as if they were four.
#define EVERY_WIDTH(X, T)                                                                          \
  X(T, T) X(T##2, T##2) X(T##3, T##4) X(T##4, T##4) X(T##8, T##8) X(T##16, T##16)
ELEMENT_TYPES(EVERY_WIDTH, COPIES)
