#pragma once

#include "support/testing/fuzz_seeds.h"

#include <cal_ext.h>
#include <calcl.h>

#include <gtest/gtest.h>

#define ASSERT_CAL(call) ASSERT_EQ(call, CAL_RESULT_OK) << calGetErrorString()

/// An open device with a context, and the module that was loaded last.
class Cal : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_CAL(calInit());
    ASSERT_CAL(calDeviceOpen(&device, 0));
    ASSERT_CAL(calCtxCreate(&context, device));
  }
  void TearDown() override { ASSERT_CAL(calShutdown()); }

  static std::string image_of(const char* source, CALtarget target = CAL_TARGET_CYPRESS) {
    taiga::offer_fuzz_seed("il_text", source);
    CALobject object = nullptr;
    EXPECT_EQ(calclCompile(&object, CAL_LANGUAGE_IL, source, target), CAL_RESULT_OK)
        << calclGetErrorString();
    return image_of(object);
  }

  static std::string image_of(CALobject object) {
    CALimage image = nullptr;
    CALuint size = 0;
    calclLink(&image, &object, 1);
    calclImageGetSize(&size, image);
    std::string bytes(size, '\0');
    EXPECT_EQ(calclImageWrite(bytes.data(), size, image), CAL_RESULT_OK);
    calclFreeImage(image);
    calclFreeObject(object);
    return bytes;
  }

  CALresult load(const std::string& bytes) {
    CALimage image = nullptr;
    if (const CALresult result = calImageRead(&image, bytes.data(), bytes.size())) return result;
    const CALresult result = calModuleLoad(&module, context, image);
    calImageFree(image);
    return result != CAL_RESULT_OK ? result : calModuleGetEntry(&function, context, module, "main");
  }

  CALmem bind(const char* variable, CALresource resource) {
    CALmem memory = 0;
    CALname name = 0;
    calCtxGetMem(&memory, context, resource);
    calModuleGetName(&name, context, module, variable);
    EXPECT_EQ(calCtxSetMem(context, name, memory), CAL_RESULT_OK) << calGetErrorString();
    return memory;
  }

  template <class T> static T* map(CALresource resource, CALuint& pitch) {
    void* pointer = nullptr;
    EXPECT_EQ(calResMap(&pointer, &pitch, resource, 0), CAL_RESULT_OK) << calGetErrorString();
    return static_cast<T*>(pointer);
  }

  /// A resource of one element, which starts with the value's bytes.
  template <class T> CALresource holding(CALformat format, const T& value) {
    CALresource resource = 0;
    CALuint pitch = 0;
    EXPECT_EQ(calResAllocLocal2D(&resource, device, 1, 1, format, 0), CAL_RESULT_OK);
    *map<T>(resource, pitch) = value;
    calResUnmap(resource);
    return resource;
  }

  template <class T> T run_pixel(CALformat format) {
    const CALresource output = holding(format, T{});
    bind("o0", output);
    const CALdomain domain{0, 0, 1, 1};
    EXPECT_EQ(calCtxRunProgram(&event, context, function, &domain), CAL_RESULT_OK)
        << calGetErrorString();
    CALuint pitch = 0;
    return *map<T>(output, pitch);
  }

  static void expect_failure(CALresult result, CALresult expected, std::string_view words) {
    EXPECT_EQ(result, expected);
    EXPECT_NE(std::string_view(calGetErrorString()).find(words), std::string_view::npos)
        << calGetErrorString();
  }

  CALdevice device = 0;
  CALcontext context = 0;
  CALmodule module = 0;
  CALfunc function = 0;
  CALevent event = 0;
};
