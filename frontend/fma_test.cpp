// The fused multiply-add of chips that have none, against the host's.
#include "icd/testing/api_fixture.h"
#include "icd/testing/own_process.h"

#include <bit>
#include <cmath>
#include <random>

namespace taiga::frontend {
namespace {

struct Operands {
  void add(float x, float y, float z) {
    a.push_back(std::bit_cast<int>(x));
    b.push_back(std::bit_cast<int>(y));
    c.push_back(std::bit_cast<int>(z));
  }

  std::vector<int> a, b, c;
};

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.F, x) : x; }

Operands special_and_hard_cases() {
  Operands operands;
  const float special[] = {0, -0.F, 1, -1.5F, 1e-40F, 3e-30F, -3e38F, INFINITY, -INFINITY, NAN};
  for (const float x : special)
    for (const float y : special)
      for (const float z : special)
        operands.add(x, y, z);

  std::mt19937 random(1);
  const auto number = [&] { // Short significands make ties.
    const auto significand = float(int(random()) >> (7 + random() % 24));
    return std::ldexp(significand, int(random() % 60) - 40);
  };
  for (int i = 0; i < 20'000; ++i) {
    const float x = number(), y = number();
    operands.add(x, y, number());
    operands.add(x, y, -x * y);
    operands.add(x, y, std::ldexp(x * y, int(random() % 140) - 70));
  }
  return operands;
}

TEST(SoftwareFma, RoundsOnceAsTheHostDoes) {
  icd::expect_with("TAIGA_CHIP", "cedar", [] {
    const Operands in = special_and_hard_cases();
    const icd::Session s;
    cl_kernel kernel = s.build(R"(kernel void k(global float* a, global float* b, global float* c) {
        size_t i = get_global_id(0); a[i] = fma(a[i], b[i], c[i]); })");
    cl_mem out = s.buffer(in.a);
    icd::Session::set_arguments(kernel, out, s.buffer(in.b), s.buffer(in.c));
    s.launch(kernel, in.a.size());
    const std::vector<int> results = s.read(out);

    const auto real = [](int bits) { return flushed(std::bit_cast<float>(bits)); };
    for (std::size_t i = 0; i < results.size(); ++i) {
      const float a = real(in.a[i]), b = real(in.b[i]), c = real(in.c[i]);
      const float expected = flushed(std::fma(a, b, c));
      if (std::isnan(expected) && std::isnan(real(results[i]))) continue;
      ASSERT_EQ(results[i], std::bit_cast<int>(expected)) << std::hexfloat << a << b << c;
    }
  });
}

} // namespace
} // namespace taiga::frontend
