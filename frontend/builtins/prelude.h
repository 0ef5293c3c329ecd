// Read before every OpenCL C source: what Clang's own declarations lack.
#pragma clang system_header

// The specification's aligned forms include one element.
#define vloada_half vload_half
#define vstorea_half vstore_half
#define vstorea_half_rte vstore_half_rte
#define vstorea_half_rtz vstore_half_rtz
#define vstorea_half_rtp vstore_half_rtp
#define vstorea_half_rtn vstore_half_rtn

// cl_amd_printf.
#if __OPENCL_C_VERSION__ < CL_VERSION_1_2
int printf(__constant const char* __format, ...) __attribute__((__format__(__printf__, 1, 2)));
#endif

// cl_ext_atomic_counters_32. As a pointer it needs no overloads, which would hide the other ones.
typedef uint __counter32;
typedef volatile __global __counter32* counter32_t;

// cl_amd_media_ops.
#define __MEDIA __attribute__((__overloadable__, __const__))
#define __WIDTH(U, F)                                                                              \
  __MEDIA U amd_bitalign(U, U, U), amd_bytealign(U, U, U), amd_lerp(U, U, U);                      \
  __MEDIA U amd_sad(U, U, U), amd_sadhi(U, U, U);                                                  \
  __MEDIA F amd_unpack0(U), amd_unpack1(U), amd_unpack2(U), amd_unpack3(U);
__WIDTH(uint, float)
__WIDTH(uint2, float2)
__WIDTH(uint3, float3)
__WIDTH(uint4, float4)
__WIDTH(uint8, float8)
__WIDTH(uint16, float16)
__MEDIA uint amd_sad4(uint4, uint4, uint), amd_pack(float4);
#undef __WIDTH
#undef __MEDIA
