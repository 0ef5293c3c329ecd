#include "cal/testing/fixture.h"

#include <array>
#include <functional>

namespace {

using Pixel = std::array<float, 4>;

class CalPixels : public Cal {
protected:
  /// Not on a tile's edge, and not a whole number of quads.
  static constexpr CALdomain domain{3, 5, 21, 11};

  void load_kernel(const std::string& statements) {
    ASSERT_CAL(load(image_of(("il_ps_2_0\n" + statements + "\nend").c_str())));
    ASSERT_CAL(calResAllocLocal2D(&output, device, 32, 16, CAL_FORMAT_FLOAT_4, 0));
    bind("o0", output);
  }

  CALresult run() { return calCtxRunProgram(&event, context, function, &domain); }

  CALresult run(const CALdomainparam* parameters) {
    CALextproc found = nullptr;
    EXPECT_EQ(calExtGetProc(&found, CAL_EXT_DOMAIN_PARAMS, "calCtxRunProgramParams"),
              CAL_RESULT_OK);
    return reinterpret_cast<PFNCALCTXRUNPROGRAMPARAMS>(found)(&event, context, function, &domain,
                                                              parameters);
  }

  /// `expected` gets the centre of each pixel of the domain.
  void expect_pixels(const std::function<Pixel(float, float)>& expected, float tolerance = 0) {
    CALuint pitch = 0;
    const Pixel* pixels = map<Pixel>(output, pitch);
    for (unsigned y = domain.y; y < domain.y + domain.height; ++y)
      for (unsigned x = domain.x; x < domain.x + domain.width; ++x) {
        const Pixel wanted = expected(float(x) + .5F, float(y) + .5F);
        for (unsigned lane = 0; lane < 4; ++lane)
          ASSERT_NEAR(pixels[y * pitch + x][lane], wanted[lane], tolerance)
              << "lane " << lane << " of (" << x << ", " << y << ")";
      }
    calResUnmap(output);
  }

  CALresource output = 0;
};

Pixel position(float x, float y) { return {x, y, 0, 1}; }

TEST_F(CalPixels, DomainParametersAreInterpolatedBetweenTheCorners) {
  load_kernel("dcl_input_interp(linear) v0\ndcl_input_generic v7\nadd o0, v0, v7.000x");
  const CALdomainparam parameters{.param0 = {{0, 0, 5, 1}, {0, 1, 7, 1}, {1, 1, -3, 1}},
                                  .param7 = {.ul = {10}, .ll = {20}, .lr = {40}}};
  ASSERT_CAL(run(&parameters));
  expect_pixels(
      [](float x, float y) {
        const float across = (x - domain.x) / domain.width, down = (y - domain.y) / domain.height;
        return Pixel{across, down, 5 + 2 * down - 10 * across, 11 + 10 * down + 20 * across};
      },
      1e-5F);

  ASSERT_CAL(run());
  expect_pixels([](float x, float y) { return Pixel{x, y, 0, 1 + x}; });
  expect_failure(run(nullptr), CAL_RESULT_INVALID_PARAMETER, "params is NULL");
}

TEST_F(CalPixels, DomainParametersLeaveThePositionAlone) {
  const CALdomainparam parameters{.param0 = {{9, 9, 9, 9}}};
  for (const char* kernel :
       {"dcl_input_position_interp(linear_noperspective) v0\nmov o0, v0",
        "dcl_input_usage(pos) v0\nmov o0, v0", "dcl_input vWinCoord0\nmov o0, vWinCoord0"}) {
    load_kernel(kernel);
    ASSERT_CAL(run(&parameters));
    expect_pixels(position);
  }
}

TEST_F(CalPixels, AnInputCanBeEvaluatedBesideTheCentre) {
  load_kernel(R"(dcl_input_generic v1
    dcl_literal l0, -0.25, 0.4375, 0, 0
    eval_snapped o0.xy, v1, l0
    eval_centroid o0.z, v1.x
    eval_sample_index o0.w, v1.y, l0.z)");
  const CALdomainparam twice{.param1 = {{6, 10}, {6, 32}, {48, 32}}};
  ASSERT_CAL(run(&twice));
  expect_pixels([](float x, float y) { return Pixel{2 * x - .5F, 2 * y + .875F, 2 * x, 2 * y}; });
}

TEST_F(CalPixels, DerivativesAreDifferencesWithinAQuad) {
  load_kernel(R"(mul r0, vWinCoord0.x, vWinCoord0.x
    mul r0, r0, vWinCoord0.y
    dsx o0.x, r0
    dsx_fine o0.y, r0_neg(xyzw)
    dsy_fine o0.z, r0
    fwidth o0.w, r0_neg(xyzw))");
  ASSERT_CAL(run());
  expect_pixels([](float x, float y) {
    const auto f = [](float u, float v) { return u * u * v; };
    const float left = x - float((unsigned(x) - domain.x) % 2);
    const float top = y - float((unsigned(y) - domain.y) % 2);
    const float across = f(left + 1, top) - f(left, top), down = f(left, top + 1) - f(left, top);
    return Pixel{across, f(left, y) - f(left + 1, y), f(x, top + 1) - f(x, top), across + down};
  });

  load_kernel("dsy o0, vWinCoord0.y1x0");
  ASSERT_CAL(run());
  expect_pixels([](float, float) { return Pixel{1, 0, 0, 0}; });
}

TEST_F(CalPixels, ThePositionCanBeCentredAndInverted) {
  load_kernel("dclpi_x(*)_y(*)_z(-)_w(-)_center_invert_centered vWinCoord0\nmov oC0, vWinCoord0");
  ASSERT_CAL(run());
  expect_pixels([](float x, float y) { return position(x - .5F, .5F - y); });
}

TEST_F(CalPixels, TheObjectIndexCountsThroughTheDomain) {
  load_kernel("dcl_input vObjIndex0\nutof o0.x000, vObjIndex0.x");
  ASSERT_CAL(run());
  expect_pixels([](float x, float y) {
    return Pixel{(y - .5F - domain.y) * domain.width + (x - .5F - domain.x)};
  });
}

TEST_F(CalPixels, AResourceOfOneChannelFillsEveryLane) {
  load_kernel(R"(dcl_resource_id(0)_type(2d,unnorm)
    sample_resource(0)_sampler(0) o0.xy_w, vWinCoord0
    load_resource(0) o0.z, r0.0000)");
  bind("i0", holding(CAL_FORMAT_FLOAT_1, 7.F));
  ASSERT_CAL(run());
  expect_pixels([](float, float) { return Pixel{7, 7, 7, 7}; });
}

TEST_F(CalPixels, AStageCanOverrideTheFilter) {
  load_kernel(R"(dclpt_stage(2)_type(2d)_coordmode(unnormalized)
    dcl_literal l0, 0.25, 0.375, 0, 0
    add r0, vWinCoord0, l0
    texld_stage(2)_mag(linear)_yoffset(-1) r1, r0
    texld_stage(2)_mag(point) r2, r0
    mov o0.xy, r1
    mov o0.zw, r2.xxxy)");
  CALresource centres = 0;
  CALuint pitch = 0;
  ASSERT_CAL(calResAllocLocal2D(&centres, device, 32, 32, CAL_FORMAT_FLOAT_4, 0));
  Pixel* texels = map<Pixel>(centres, pitch);
  for (unsigned y = 0; y < 32; ++y)
    for (unsigned x = 0; x < 32; ++x)
      texels[y * pitch + x] = position(float(x) + .5F, float(y) + .5F);
  calResUnmap(centres);
  bind("i2", centres);
  ASSERT_CAL(run());
  expect_pixels([](float x, float y) { return Pixel{x + .25F, y - .625F, x, y}; });
}

TEST_F(CalPixels, EachPixelCanChooseItsResourceAndSampler) {
  load_kernel(R"(dcl_resource_id(1)_type(2d)
    dcl_resource_id(2)_type(2d)
    dcl_resource_id(4)_type(2d)
    dcl_literal l0, 3, 1, 2.0, 0
    ftou r0, vWinCoord0
    iand r0, r0, l0
    mov r1, l0.z
    sample_ext_resource(1)_sampler(5)_resourcetype(2d) r1, r1, r0.x, r0.y
    mov o0, r1)");
  bind("i1", holding(CAL_FORMAT_FLOAT_4, Pixel{10}));
  bind("i2", holding(CAL_FORMAT_FLOAT_4, Pixel{20}));
  bind("i4", holding(CAL_FORMAT_FLOAT_4, Pixel{40}));
  CALextproc set = nullptr;
  CALname sampler = 0;
  float border = CAL_SAMPLER_WRAP_CLAMP_TO_BORDER;
  ASSERT_CAL(calExtGetProc(&set, CAL_EXT_SAMPLER_PARAM, "calCtxSetSamplerParams"));
  ASSERT_CAL(calModuleGetName(&sampler, context, module, "s6"));
  ASSERT_CAL(reinterpret_cast<PFNCALSETSAMPLERPARAMS>(set)(context, sampler,
                                                           CAL_SAMPLER_PARAM_WRAP_S, &border));
  ASSERT_CAL(run());
  expect_pixels([](float x, float y) {
    constexpr float resources[] = {10, 20, 0, 40};
    return Pixel{unsigned(y) % 2 == 0 ? resources[unsigned(x) % 4] : 0};
  });
}

} // namespace
