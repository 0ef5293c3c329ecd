// Read before every OpenCL C source: what Clang's own declarations lack.
#pragma clang system_header

#if __OPENCL_C_VERSION__ < CL_VERSION_1_2
int printf(__constant const char* __format, ...) __attribute__((__format__(__printf__, 1, 2)));
#endif

#define __ONE(T) T __attribute__((__overloadable__, __const__)) popcnt(T);
#define __WIDTHS(T) __ONE(T) __ONE(T##2) __ONE(T##3) __ONE(T##4) __ONE(T##8) __ONE(T##16)
#define __SIGNS(T) __WIDTHS(T) __WIDTHS(u##T)
__SIGNS(char) __SIGNS(short) __SIGNS(int) __SIGNS(long)
#undef __ONE
#undef __WIDTHS
#undef __SIGNS
