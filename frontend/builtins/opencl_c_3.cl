// The functions that OpenCL C 3.0 adds.
#include "group.h"

// Work-groups are always uniform.
BUILTIN size_t get_enqueued_local_size(uint d) { return get_local_size(d); }

BUILTIN size_t get_local_linear_id(void) { return place_in_group(); }

BUILTIN size_t get_global_linear_id(void) {
  const uint3 id = __il_absolute_id(); // Without the offset.
  return (id.z * get_global_size(1) + id.y) * get_global_size(0) + id.x;
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { barrier(flags); }

#define CTZ(T, U)                                                                                  \
  BUILTIN U ctz(U x) { return popcount((U)(~x & (x - (U)1))); }                                    \
  BUILTIN T ctz(T x) { return as_##T(ctz(as_##U(x))); }
#define CTZ_OF_WIDTH(N)                                                                            \
  CTZ(char##N, uchar##N) CTZ(short##N, ushort##N) CTZ(int##N, uint##N) CTZ(long##N, ulong##N)
ALL_WIDTHS(CTZ_OF_WIDTH, )

// Atomics take effect in the memory system or the LDS, in one order for all who can see them, so
// every scope is the same. A fence on either side keeps the work-item's other accesses in order.
BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
  if (order != memory_order_relaxed) mem_fence(flags);
}

INLINE void fence_before(memory_order order) {
  if (order != memory_order_relaxed && order != memory_order_acquire)
    mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
}

INLINE void fence_after(memory_order order) {
  if (order != memory_order_relaxed && order != memory_order_release)
    mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
}

// The forms of a function that leave out the scope, or the orders too. The lists are in brackets.
#define LIST(...) __VA_ARGS__
#define SHORT_FORMS(RESULT, NAME, PARAMETERS, ARGUMENTS)                                           \
  BUILTIN RESULT NAME##_explicit(LIST PARAMETERS, memory_order order) {                            \
    return NAME##_explicit(LIST ARGUMENTS, order, memory_scope_device);                            \
  }                                                                                                \
  BUILTIN RESULT NAME PARAMETERS { return NAME##_explicit(LIST ARGUMENTS, memory_order_seq_cst); }

#define ORDERED(T, NAME, PARAMETERS, ARGUMENTS, OPERATION)                                         \
  BUILTIN T NAME##_explicit(LIST PARAMETERS, memory_order order, memory_scope scope) {             \
    fence_before(order);                                                                           \
    const T result = OPERATION;                                                                    \
    fence_after(order);                                                                            \
    return result;                                                                                 \
  }                                                                                                \
  SHORT_FORMS(T, NAME, PARAMETERS, ARGUMENTS)

#define FETCH(SPACE, T, OPERAND, KEY)                                                              \
  ORDERED(T, atomic_fetch_##KEY, (volatile SPACE atomic_##T * p, OPERAND x), (p, x),               \
          atomic_##KEY((volatile SPACE T*)p, (T)x))
#define FETCHES(SPACE, T)                                                                          \
  FETCH(SPACE, T, T, add) FETCH(SPACE, T, T, sub) FETCH(SPACE, T, T, min) FETCH(SPACE, T, T, max)  \
  FETCH(SPACE, T, T, and) FETCH(SPACE, T, T, or) FETCH(SPACE, T, T, xor)

#define COMPARE_EXCHANGE(SPACE, T, FROM, NAME)                                                     \
  BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T* p, FROM T* expected, T x,                \
                               memory_order order, memory_order failure, memory_scope scope) {     \
    const uint wanted = as_uint(*expected);                                                        \
    fence_before(order);                                                                           \
    const uint found = atomic_cmpxchg((volatile SPACE uint*)p, wanted, as_uint(x));                \
    fence_after(failure == memory_order_relaxed ? order : failure);                                \
    if (found != wanted) *expected = as_##T(found);                                                \
    return found == wanted;                                                                        \
  }                                                                                                \
  BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T* p, FROM T* expected, T x,                \
                               memory_order order, memory_order failure) {                         \
    return NAME##_explicit(p, expected, x, order, failure, memory_scope_device);                   \
  }                                                                                                \
  BUILTIN bool NAME(volatile SPACE atomic_##T* p, FROM T* expected, T x) {                         \
    return NAME##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);            \
  }
#define COMPARE_EXCHANGES(SPACE, T, FROM)                                                          \
  COMPARE_EXCHANGE(SPACE, T, FROM, atomic_compare_exchange_strong)                                 \
  COMPARE_EXCHANGE(SPACE, T, FROM, atomic_compare_exchange_weak)

// Loads and stores are atomic instructions too, since plain ones take another path to memory.
#define TRANSFERS(SPACE, T)                                                                        \
  BUILTIN void atomic_init(volatile SPACE atomic_##T* p, T x) { *(volatile SPACE T*)p = x; }       \
  ORDERED(T, atomic_load, (volatile SPACE atomic_##T * p), (p),                                    \
          as_##T(atomic_or((volatile SPACE uint*)p, 0U)))                                          \
  ORDERED(T, atomic_exchange, (volatile SPACE atomic_##T * p, T x), (p, x),                        \
          atomic_xchg((volatile SPACE T*)p, x))                                                    \
  BUILTIN void atomic_store_explicit(volatile SPACE atomic_##T* p, T x, memory_order order,        \
                                     memory_scope scope) {                                         \
    atomic_exchange_explicit(p, x, order, scope);                                                  \
  }                                                                                                \
  SHORT_FORMS(void, atomic_store, (volatile SPACE atomic_##T * p, T x), (p, x))                    \
  COMPARE_EXCHANGES(SPACE, T, global)                                                              \
  COMPARE_EXCHANGES(SPACE, T, local)                                                               \
  COMPARE_EXCHANGES(SPACE, T, private)

#define FLAGS(SPACE)                                                                               \
  ORDERED(bool, atomic_flag_test_and_set, (volatile SPACE atomic_flag * p), (p),                   \
          atomic_xchg((volatile SPACE int*)p, 1) != 0)                                             \
  BUILTIN void atomic_flag_clear_explicit(volatile SPACE atomic_flag* p, memory_order order,       \
                                          memory_scope scope) {                                    \
    atomic_store_explicit(p, 0, order, scope);                                                     \
  }                                                                                                \
  SHORT_FORMS(void, atomic_flag_clear, (volatile SPACE atomic_flag * p), (p))

// An atomic_uintptr_t is an atomic_uint to which a ptrdiff_t may be added.
#define ATOMICS(SPACE)                                                                             \
  TRANSFERS(SPACE, int) TRANSFERS(SPACE, uint) TRANSFERS(SPACE, float) FLAGS(SPACE)                \
  FETCHES(SPACE, int) FETCHES(SPACE, uint)                                                         \
  FETCH(SPACE, uint, ptrdiff_t, add) FETCH(SPACE, uint, ptrdiff_t, sub)
ATOMICS(global)
ATOMICS(local)
