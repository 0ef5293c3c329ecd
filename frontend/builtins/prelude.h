// Read before every OpenCL C source: what Clang's own declarations lack.
#pragma clang system_header

// OpenCL C 1.1 forbids `static` and `extern`, but the compilers of its time did not.
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable

#if __OPENCL_C_VERSION__ < CL_VERSION_1_2
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
int printf(__constant const char* __format, ...) __attribute__((__format__(__printf__, 1, 2)));
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable
#endif

#define __ONE(T) T __attribute__((__overloadable__, __const__)) popcnt(T);
#define __WIDTHS(T) __ONE(T) __ONE(T##2) __ONE(T##3) __ONE(T##4) __ONE(T##8) __ONE(T##16)
#define __SIGNS(T) __WIDTHS(T) __WIDTHS(u##T)
__SIGNS(char) __SIGNS(short) __SIGNS(int) __SIGNS(long)
#undef __ONE
#undef __WIDTHS
#undef __SIGNS
