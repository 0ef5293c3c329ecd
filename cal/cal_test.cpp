#include "cal/testing/fixture.h"

#include <cal_ext_counter.h>

#include <array>
#include <fstream>
#include <functional>
#include <numeric>

namespace {

constexpr const char* doubler = R"(il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_output_generic o0
dcl_cb cb0[1]
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
sample_resource(0)_sampler(0) r0, vWinCoord0
mul o0, r0, cb0[0].x
end)";
constexpr const char* numberer =
    "il_cs_2_0 dcl_num_thread_per_group 64 mov g[vaTid.x], vaTid.x end";

TEST_F(Cal, APixelKernelSeesThroughTilingPitchAndPinning) {
  constexpr unsigned width = 70, height = 11;
  ASSERT_CAL(load(image_of(doubler)));
  std::vector<float> pinned(std::size_t{width} * height);
  std::iota(pinned.begin(), pinned.end(), 0);
  CALextproc create = nullptr;
  ASSERT_CAL(calExtGetProc(&create, CAL_EXT_RES_CREATE, "calResCreate2D"));
  CALresource host = 0, input = 0, output = 0, constants = 0;
  ASSERT_CAL(reinterpret_cast<PFNCALRESCREATE2D>(create)(&host, device, pinned.data(), width,
                                                         height, CAL_FORMAT_FLOAT_1, 0, 0));
  ASSERT_CAL(calResAllocLocal2D(&input, device, width, height, CAL_FORMAT_FLOAT_1, 0));
  ASSERT_CAL(calResAllocLocal2D(&output, device, width, height, CAL_FORMAT_FLOAT_1, 0));
  ASSERT_CAL(calResAllocRemote1D(&constants, &device, 1, 1, CAL_FORMAT_FLOAT_4, 0));
  CALuint pitch = 0;
  map<float>(constants, pitch)[0] = 2;
  calResUnmap(constants);

  CALmem source = 0;
  calCtxGetMem(&source, context, host);
  ASSERT_CAL(calMemCopy(&event, context, source, bind("i0", input), 0));
  bind("o0", output);
  bind("cb0", constants);
  const CALdomain domain{0, 0, width - 1, height};
  ASSERT_CAL(calCtxRunProgram(&event, context, function, &domain));
  ASSERT_CAL(calCtxIsEventDone(context, event));
  const float* result = map<float>(output, pitch);
  ASSERT_EQ(pitch, 128U);
  for (unsigned y = 0; y < height; ++y)
    for (unsigned x = 0; x < width; ++x)
      ASSERT_EQ(result[y * pitch + x], x + 1 < width ? 2 * (y * width + x) : 0);
}

TEST_F(Cal, OnlyAGlobalBufferIsLinearToG) {
  ASSERT_CAL(load(image_of(numberer)));
  for (const auto [flags, below_first] :
       {std::pair<CALuint, int>{CAL_RESALLOC_GLOBAL_BUFFER, 64}, {0, 2}}) {
    CALresource buffer = 0;
    ASSERT_CAL(calResAllocLocal2D(&buffer, device, 64, 8, CAL_FORMAT_INT_4, flags));
    bind("g[]", buffer);
    CALprogramGrid grid{function, {64, 1, 1}, {8, 1, 1}};
    ASSERT_CAL(calCtxRunProgramGrid(&event, context, &grid));
    CALuint pitch = 0;
    const int* elements = map<int>(buffer, pitch);
    EXPECT_EQ(elements[4], 1);
    EXPECT_EQ(elements[std::size_t{4} * pitch], below_first);
  }
}

TEST_F(Cal, ADisassemblyAssemblesAndRunsWithItsEdit) {
  static std::string listing;
  listing.clear();
  CALobject object = nullptr;
  ASSERT_EQ(calclCompile(&object, CAL_LANGUAGE_IL, doubler, CAL_TARGET_CYPRESS), CAL_RESULT_OK);
  calclDisassembleObject(&object, [](const char* line) { listing += line; });
  calclFreeObject(object);
  listing.replace(listing.find("x: MUL "), 7, "x: ADD ");
  ASSERT_EQ(calclAssembleObject(&object, CAL_PROGRAM_TYPE_PS, listing.c_str(), CAL_TARGET_CYPRESS),
            CAL_RESULT_OK)
      << calclGetErrorString();
  ASSERT_CAL(load(image_of(object)));

  bind("i0", holding(CAL_FORMAT_FLOAT_1, 3.0F));
  bind("cb0", holding(CAL_FORMAT_FLOAT_4, 5.0F));
  EXPECT_EQ(run_pixel<float>(CAL_FORMAT_FLOAT_1), 8);

  EXPECT_EQ(calclAssembleObject(&object, CAL_PROGRAM_TYPE_CS, "00 ALU:\n x: SIN R0.x, 1",
                                CAL_TARGET_CYPRESS),
            CAL_RESULT_ERROR);
  EXPECT_STREQ(calclGetErrorString(), "<source>:2:2: error: only the t unit can run SIN");
}

TEST_F(Cal, PackedFormatsHaveRedInTheirHighBits) {
  struct Case {
    CALformat format;
    std::uint32_t bits;
    std::array<float, 4> colour;
  };
  const Case cases[] = {
      {CAL_FORMAT_UNORM_SHORT_565, 31 << 11 | 21 << 5 | 1, {1, 21 / 63.0F, 1 / 31.0F, 1}},
      {CAL_FORMAT_UNORM_SHORT_555, 2 << 10 | 31 << 5 | 1, {2 / 31.0F, 1, 1 / 31.0F, 1}},
      {CAL_FORMAT_UNORM_INT10_3, 5 << 20 | 0 << 10 | 1023, {5 / 1023.0F, 0, 1, 1}},
  };
  ASSERT_CAL(load(image_of(doubler)));
  bind("cb0", holding(CAL_FORMAT_FLOAT_4, 1.0F));
  for (const auto& [format, bits, colour] : cases) {
    bind("i0", holding(format, bits));
    EXPECT_EQ(run_pixel<decltype(Case::colour)>(CAL_FORMAT_FLOAT_4), colour);
    bind("i0", holding(CAL_FORMAT_FLOAT_4, colour));
    EXPECT_EQ(run_pixel<std::uint32_t>(format), bits);
  }
}

// The image is of `numberer`.
TEST_F(Cal, AStoredImageOfVersionOneRuns) {
  std::ifstream file(std::getenv("TAIGA_SOURCE_DIR") + std::string("/cal/stored/image-1.bin"));
  ASSERT_CAL(load({std::istreambuf_iterator(file), {}}));
  CALresource buffer = 0;
  ASSERT_CAL(calResAllocLocal1D(&buffer, device, 64, CAL_FORMAT_INT_4, CAL_RESALLOC_GLOBAL_BUFFER));
  bind("g[]", buffer);
  CALprogramGrid grid{function, {64, 1, 1}, {1, 1, 1}};
  ASSERT_CAL(calCtxRunProgramGrid(&event, context, &grid));
  CALuint pitch = 0;
  EXPECT_EQ(map<int>(buffer, pitch)[255], 63);
}

class TimedCal : public Cal {
protected:
  TimedCal() { setenv("TAIGA_TIMING", "1", 1); }
  ~TimedCal() override { unsetenv("TAIGA_TIMING"); }

  template <class Function> static Function counter_call(const char* name) {
    CALextproc found = nullptr;
    EXPECT_EQ(calExtGetProc(&found, CAL_EXT_COUNTERS, name), CAL_RESULT_OK) << calGetErrorString();
    return reinterpret_cast<Function>(found);
  }

  float count(CALcountertype type, const std::function<void()>& work) const {
    const auto read = counter_call<PFNCALCTXGETCOUNTER>("calCtxGetCounter");
    CALcounter counter = 0;
    float result = -1;
    counter_call<PFNCALCTXCREATECOUNTER>("calCtxCreateCounter")(&counter, context, type);
    counter_call<PFNCALCTXBEGINCOUNTER>("calCtxBeginCounter")(context, counter);
    work();
    expect_failure(read(&result, context, counter), CAL_RESULT_ERROR, "has not ended");
    counter_call<PFNCALCTXENDCOUNTER>("calCtxEndCounter")(context, counter);
    EXPECT_EQ(read(&result, context, counter), CAL_RESULT_OK);
    counter_call<PFNCALCTXDESTROYCOUNTER>("calCtxDestroyCounter")(context, counter);
    return result;
  }
};

TEST_F(TimedCal, CountersTellReuseFromStreamingAndWorkFromTransfers) {
  ASSERT_CAL(load(image_of(doubler)));
  CALresource large = 0;
  ASSERT_CAL(calResAllocLocal2D(&large, device, 256, 256, CAL_FORMAT_FLOAT_4, 0));
  const auto launch = [&] {
    const CALdomain domain{0, 0, 256, 256};
    EXPECT_EQ(calCtxRunProgram(&event, context, function, &domain), CAL_RESULT_OK);
  };
  bind("o0", holding(CAL_FORMAT_FLOAT_4, 0.0F));
  bind("cb0", holding(CAL_FORMAT_FLOAT_4, 1.0F));
  bind("i0", large);
  EXPECT_LT(count(CAL_COUNTER_INPUT_CACHE_HIT_RATE, launch), 0.1);
  bind("i0", holding(CAL_FORMAT_FLOAT_4, 1.0F));
  EXPECT_GT(count(CAL_COUNTER_INPUT_CACHE_HIT_RATE, launch), 0.9);
  EXPECT_NEAR(count(CAL_COUNTER_IDLE, launch), 0, 1e-6);
  EXPECT_EQ(count(CAL_COUNTER_IDLE, [&] { holding(CAL_FORMAT_FLOAT_4, 1.0F); }), 1);
}

TEST_F(Cal, EveryFailureSaysWhy) {
  CALobject object = nullptr;
  EXPECT_EQ(
      calclCompile(&object, CAL_LANGUAGE_IL, "il_cs_2_0\n  mvo r0, r1\nend", CAL_TARGET_CYPRESS),
      CAL_RESULT_ERROR);
  EXPECT_TRUE(std::string_view(calclGetErrorString())
                  .starts_with("<source>:2:3: error: unknown instruction"));

  const std::string image = image_of(numberer);
  expect_failure(load(image.substr(0, image.size() - 1)), CAL_RESULT_ERROR, "cut short");
  expect_failure(load(image_of(numberer, CAL_TARGET_CEDAR)), CAL_RESULT_ERROR,
                 "compiled for Cedar");
  ASSERT_CAL(load(image));
  CALname name = 0;
  expect_failure(calModuleGetName(&name, context, module, "o0"), CAL_RESULT_ERROR,
                 "its names are: g[]");
  const CALdomain domain{0, 0, 8, 8};
  expect_failure(calCtxRunProgram(&event, context, function, &domain), CAL_RESULT_ERROR,
                 "over a grid of groups");
  CALprogramGrid grid{function, {32, 1, 1}, {1, 1, 1}};
  expect_failure(calCtxRunProgramGrid(&event, context, &grid), CAL_RESULT_ERROR,
                 "declares groups of 64 x 1 x 1");
  expect_failure(calResFree(77), CAL_RESULT_BAD_HANDLE, "77 is not a live resource");
  expect_failure(calDeviceGetCount(nullptr), CAL_RESULT_INVALID_PARAMETER, "count is NULL");
  expect_failure(calExtSupported(CAL_EXT_D3D9), CAL_RESULT_NOT_SUPPORTED, "0x1001");
  expect_failure(calExtSupported(CAL_EXT_COUNTERS), CAL_RESULT_NOT_SUPPORTED, "use --timing");
  expect_failure(calInit(), CAL_RESULT_ALREADY, "already");
}

TEST_F(Cal, AttributesFillNoMoreThanTheCallerHas) {
  CALdeviceattribs attributes{.struct_size = offsetof(CALdeviceattribs, numberOfUAVs),
                              .numberOfUAVs = 99};
  ASSERT_CAL(calDeviceGetAttribs(&attributes, 0));
  EXPECT_EQ(attributes.target, CAL_TARGET_CYPRESS);
  EXPECT_EQ(attributes.numberOfSIMD, 20U);
  EXPECT_EQ(attributes.numberOfUAVs, 99U);
}

} // namespace
