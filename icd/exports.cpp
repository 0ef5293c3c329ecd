#include "icd/object.h"

// All that the ICD loader looks up by name; exports.map hides the rest.
#pragma GCC visibility push(default)
extern "C" {

cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return taiga::icd::dispatch_table()->clGetPlatformIDs(capacity, platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                         void* value, size_t* size) {
  return taiga::icd::dispatch_table()->clGetPlatformInfo(platform, name, capacity, value, size);
}

void* clGetExtensionFunctionAddress(const char* name) {
  return taiga::icd::dispatch_table()->clGetExtensionFunctionAddress(name);
}
}
#pragma GCC visibility pop
