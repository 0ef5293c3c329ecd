// Runs kernels through the public API, and compares with the host's arithmetic.
#include "icd/testing/api_fixture.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <fmt/core.h>
#include <numeric>
#include <random>

namespace taiga::frontend {
namespace {

using U64 = std::uint64_t;
using I64 = std::int64_t;
using U128 = unsigned __int128;

class Results : public icd::Api {
protected:
  /// Runs the body, with x and y as inputs, and gives back r.
  template <class T>
  std::vector<T> run(const char* type, std::string_view body, const std::vector<T>& xs,
                     const std::vector<T>& ys) {
    const auto upload = [&](const std::vector<T>& values) {
      std::vector<int> words(values.size() * sizeof(T) / sizeof(int));
      std::memcpy(words.data(), values.data(), values.size() * sizeof(T));
      return buffer(words);
    };
    const std::string source =
        fmt::format("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                    "kernel void k(global {0}* xs, global {0}* ys) {{ size_t i = get_global_id(0);"
                    "{0} x = xs[i], y = ys[i], r = 0; {1}; xs[i] = r; }}",
                    type, body);
    cl_kernel kernel = build(source.c_str());
    cl_mem out = upload(xs);
    set_arguments(kernel, out, upload(ys));
    EXPECT_EQ(launch(kernel, xs.size()), CL_SUCCESS);
    std::vector<T> results(xs.size());
    std::memcpy(results.data(), read(out).data(), results.size() * sizeof(T));
    return results;
  }

  /// Of every length, and with long runs of ones.
  std::vector<U64> integers() {
    std::vector<U64> values(1024);
    for (U64& value : values) {
      const U64 bits = random() % 4 == 0 ? ~U64{0} : random();
      value = bits >> random() % 64 ^ (random() % 4 == 0 ? ~U64{0} : 0);
    }
    return values;
  }

  struct Function {
    const char* call;
    long double (*reference)(long double, long double);
    double ulps = 0; ///< From the specification's table.
    double x_from = 0, x_to = 0, y_from = 0, y_to = 0;
  };

  template <class T> void check_accuracy(const char* type, const Function& function) {
    const auto uniform = [&](double from, double to) {
      std::vector<T> values(8192);
      for (T& value : values)
        value = std::uniform_real_distribution(from, to)(random);
      return values;
    };
    const auto xs = uniform(function.x_from, function.x_to),
               ys = uniform(function.y_from, function.y_to);
    const auto results = run(type, std::string("r = ") + function.call, xs, ys);
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const long double exact = function.reference(xs[i], ys[i]);
      if (std::abs(exact) < 2 * std::numeric_limits<T>::min() || results[i] == T(exact)) continue;
      const long double ulp =
          std::ldexp(1.0L, std::ilogb(exact) + 1 - std::numeric_limits<T>::digits);
      ASSERT_LE(std::abs(results[i] - exact) / ulp, function.ulps)
          << type << ' ' << function.call << " at " << xs[i] << ", " << ys[i];
    }
  }

  std::mt19937_64 random{1};
};

// The same text is OpenCL C and C++.
#define BOTH(...)                                                                                  \
  {#__VA_ARGS__, [](ulong x, [[maybe_unused]] ulong y) {                                           \
     ulong r = 0;                                                                                  \
     __VA_ARGS__;                                                                                  \
     return r;                                                                                     \
   }}
#define HOST(...) [](U64 x, [[maybe_unused]] U64 y) -> U64 { return __VA_ARGS__; }

TEST_F(Results, IntegersAndMemoryMatchTheHost) {
  const std::pair<const char*, U64 (*)(U64, U64)> cases[] = {
    BOTH(r = y ? x / y ^ x % y << 1 : 0),
    BOTH(r = y + 1 > 1 ? (long)x / (long)y ^ (long)x % (long)y : 0),
    BOTH(r = x / 7 + x % 1000000007 + (long)x / 10 + (long)x % -9 + (long)x / 64),
    BOTH(r = (uint)x / 7 ^ (int)x / 7 ^ (int)y % 16 ^ (short)x / -3 ^ (ushort)y % 100),
    BOTH(r = (x << (y & 63)) + (x >> (y >> 6 & 63)) + ((long)x >> (y >> 12 & 63))),
    BOTH(r = (x < y) + 2 * ((long)x <= (long)y) + 4 * ((short)x > (short)y) + (x - y) * 8),
    BOTH(r = (long)(float)((long)x >> 1) ^ (ulong)((float)y / 2) ^ (long)((double)(long)x / 3)),
    BOTH(r = (ulong)((double)x * 0.75) + (int)((double)(int)y / 3) + (uint)(double)(uint)x),
    BOTH(r = __builtin_bswap64(x) ^ __builtin_bswap16(y) ^ __builtin_bitreverse32(y)),
    BOTH(unsigned _BitInt(97) a = x, b = y; r = ((a * b + (a << (y % 97))) >> (x % 97)) / (b | 1)),
    BOTH(_BitInt(128) a = (long)x; a *= y >> 2;
         r = (_BitInt(128))(float)a / 3 >> 40 ^ (_BitInt(128))(double)a % 1000003),
    BOTH(_BitInt(19) a = x, b = y >> 3; r = (a < b ? a >> 2 : b) / 5),
    BOTH(char a[21]; for (int k = 0; k < 21; ++k) a[k] = k * 9; a[x % 21] = 1; r = a[y % 21]),
    BOTH(struct __attribute__((packed)) {
      char c;
      long l;
      short s;
    } a[5] = {};
         a[x % 5].l = y; a[y % 5].s = -2; r = a[y % 5].l + a[x % 5].s + a[x % 3].c),
    BOTH(
        struct { int v[99]; } a = {{1, 2}}, b = {{3}}; a.v[x % 4] = 7; if (y & 1) b = a;
        r = b.v[y % 3]),
    BOTH(uint big[5000]; for (uint k = 0; k < 5000; ++k) big[k] = k * x; r = big[y % 5000]),
    {"xs[i] = as_ulong(as_ushort4(x) / as_ushort4(y | 1 << 16)); r = (((volatile global "
     "uint*)xs)[2 * i]) >> 16",
     HOST((x >> 16 & 0xffff) / ((y >> 16 & 0xffff) | 1))},
    {"r = mul_hi(x, y)", HOST(U128{x} * y >> 64)},
    {"r = clz(x) + 100 * popcnt(y) + 10000 * clz((uchar)x)",
     HOST(std::countl_zero(x) + 100 * std::popcount(y) +
          10000 * std::countl_zero(std::uint8_t(x)))},
    {"r = rotate(x, y) ^ rotate((uint)x, (uint)y)",
     HOST(std::rotl(x, y % 64) ^ std::rotl(std::uint32_t(x), y % 32))},
    {"r = amd_bitalign((uint)(x >> 32), (uint)x, (uint)y)", HOST(x >> y % 32 & 0xffffffff)},
    {"r = amd_bytealign((uint2)(x >> 32), (uint2)x, (uint2)y).y",
     HOST(x >> y % 4 * 8 & 0xffffffff)},
    {"r = amd_pack((float4)(amd_unpack0((uint)x), amd_unpack1((uint)x), amd_unpack2((uint)x), "
     "amd_unpack3((uint)x)))",
     HOST(x & 0xffffffff)},
    {"r = amd_sad((uint)x & 0xff00, (uint)y & 0xff00, 5U)",
     HOST(std::abs(I64(x >> 8 & 255) - I64(y >> 8 & 255)) + 5)},
    {"r = as_uint(-as_float((uint)x))", HOST(std::uint32_t(x) ^ 0x80000000)},
  };
  const auto xs = integers(), ys = integers();
  for (const auto& [body, host] : cases) {
    const auto results = run("ulong", body, xs, ys);
    for (std::size_t i = 0; i < xs.size(); ++i)
      if (results[i] != host(xs[i], ys[i])) {
        ADD_FAILURE() << body << " gives " << results[i] << " at " << xs[i] << ", " << ys[i];
        break;
      }
  }
}

#define CALL(...)                                                                                  \
  #__VA_ARGS__, [](long double x, [[maybe_unused]] long double y) { return std::__VA_ARGS__; }

TEST_F(Results, OwnMathsKeepsItsErrorBounds) {
  for (const Function& function : std::vector<Function>{
           {CALL(exp(x)), 3, -90, 90},
           {"exp10(x)", [](long double x, long double) { return std::pow(10, x); }, 3, -39, 39},
           {CALL(log(x)), 3, 0.5, 2},
           {CALL(log10(x)), 3, 0, 9},
           {CALL(sin(x)), 4, -7, 7},
           {CALL(sin(x)), 4, -1e5, 1e5},
           {CALL(cos(x)), 4, -1e5, 1e5},
           {CALL(sin(x)), 4, -1e12, 1e12},
           {"({ float3 c; sincos((float3)(y, y, x), &c).z; })",
            [](long double x, long double) { return std::sin(x); }, 4, -1e38, 1e38},
           {CALL(pow(x, y)), 16, 0.6, 1.5, -260, 260},
           {CALL(pow(x, y)), 16, 0, 1000, -13, 13},
           {"length((float2)(x, y))", [](long double x, long double y) { return std::hypot(x, y); },
            4, 0, 3e-19, 0, 3e-19},
           {"normalize((float3)(x, y, 0)).x",
            [](long double x, long double y) { return x / std::hypot(x, y); }, 5, 0, 3e19, 0, 3e19},
           {CALL(sinh(x)), 4, -3, 3},
           {CALL(sinh(x)), 4, -90, 90},
           {CALL(cosh(x)), 4, -90, 90},
           {CALL(tanh(x)), 5, -2, 2},
           {CALL(atan(x)), 5, -3, 3},
           {CALL(erf(x)), 16, -6, 6},
           {CALL(fmod(x, y)), 0, -1e6, 1e6, -3, 3},
           {CALL(erfc(x)), 16, -4, 11},
           {CALL(tgamma(x)), 16, -40, 36},
           {"x / y", [](long double x, long double y) { return x / y; }, 2.5, 1, 3e38, 1e37, 3e38},
       })
    check_accuracy<float>("float", function);
  for (const Function& function : std::vector<Function>{
           {"rsqrt(x)", [](long double x, long double) { return 1 / std::sqrt(x); }, 2, 0, 4},
           {CALL(exp(x)), 3, -710, 720},
           {CALL(exp2(x)), 3, -1030, 1030},
           {"exp10(x)", [](long double x, long double) { return std::pow(10, x); }, 3, -310, 310},
           {CALL(log(x)), 3, 0.5, 2},
           {CALL(log(x)), 3, 0, 1e-310},
           {CALL(log2(x)), 3, 0, 4},
           {CALL(log10(x)), 3, 0, 4},
           {CALL(log10(x)), 3, 0, 1e300},
           {CALL(pow(x, y)), 16, 0.69, 0.72, -2200, 2200},
           {CALL(pow(x, y)), 16, 1.39, 1.43, -2200, 2200},
           {CALL(pow(x, y)), 16, 0, 1000, -110, 110},
           {CALL(sin(x)), 4, -7, 7},
           {CALL(cos(x)), 4, -4e9, 4e9},
           {"(sincos(x, &y), y)", [](long double x, long double) { return std::cos(x); }, 4, -9, 9},
           {CALL(tan(x)), 5, -9, 9},
           {CALL(tan(x)), 5, -1e308 / 2, 1e308 / 2},
           {CALL(asin(x)), 4, -1, 1},
           {CALL(acos(x)), 4, -1, 1},
           {CALL(atan(x)), 5, -3, 3},
           {CALL(atan2(x, y)), 6, -3, 3, -3, 3},
           {CALL(sinh(x)), 4, -3, 3},
           {CALL(cosh(x)), 4, -712, 712},
           {CALL(tanh(x)), 5, -2, 2},
           {CALL(log1p(x)), 2, -1, 2},
           {CALL(erf(x)), 16, -7, 7},
           {CALL(erfc(x)), 16, -3, 28},
           {CALL(tgamma(x)), 16, -12, 12},
           {CALL(tgamma(x)), 16, -180, 175},
           {CALL(sinh(x)), 4, -800, 800},
           {CALL(cosh(x)), 4, -1e300, 1e300},
           {CALL(sin(x)), 4, -1e200, 1e200},
           {CALL(floor(x)), 0, -9, 9},
           {CALL(ceil(x)), 0, -1e16, 1e16},
           {CALL(round(x)), 0, -3e15, 3e15},
       })
    check_accuracy<double>("double", function);
}

TEST_F(Results, OwnDoubleMathsHasTheSpecialValuesOfC) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> sizes{0,   5e-324, 0.5,   1,        2,           3,
                                  745, 1e10,   1e308, infinity, std::nan("")};
  std::vector<double> xs, ys;
  for (const double x : sizes) {
    for (const double y : sizes) {
      xs.insert(xs.end(), {x, x, -x, -x});
      ys.insert(ys.end(), {y, -y, y, -y});
    }
  }
  for (const Function& function : std::vector<Function>{{CALL(exp(x))},
                                                        {CALL(exp2(x))},
                                                        {CALL(log(x))},
                                                        {CALL(log2(x))},
                                                        {CALL(log10(x))},
                                                        {CALL(sin(x))},
                                                        {CALL(cos(x))},
                                                        {CALL(tan(x))},
                                                        {CALL(asin(x))},
                                                        {CALL(acos(x))},
                                                        {CALL(atan(x))},
                                                        {CALL(atan2(x, y))},
                                                        {CALL(sinh(x))},
                                                        {CALL(cosh(x))},
                                                        {CALL(tanh(x))},
                                                        {CALL(log1p(x))},
                                                        {CALL(erf(x))},
                                                        {CALL(erfc(x))},
                                                        {CALL(pow(x, y))}}) {
    const auto results = run("double", std::string("r = ") + function.call, xs, ys);
    for (std::size_t i = 0; i < xs.size(); ++i) {
      SCOPED_TRACE(fmt::format("{} at {}, {}", function.call, xs[i], ys[i]));
      const auto expected = double(function.reference(xs[i], ys[i]));
      EXPECT_EQ(std::isnan(results[i]), std::isnan(expected));
      if (std::isnan(expected)) continue;
      EXPECT_DOUBLE_EQ(results[i], expected);
      EXPECT_EQ(std::signbit(results[i]), std::signbit(expected));
    }
  }
}

TEST_F(Results, DoubleQuotientsAndRootsAreCorrectlyRounded) {
  // Significands near all ones or all zeros are the hard ones. Half of the exponents are moderate.
  const auto doubles = [&] {
    std::vector<U64> values(1 << 15);
    for (U64& value : values) {
      const U64 few = random() % 8, significands[] = {random(), few, ~few, random() << 40};
      const U64 exponent = random() % 2 == 0 ? random() % 4096 : 1020 + random() % 8;
      value = random() % 64 == 0 ? random() << 63
                                 : exponent << 52 | significands[random() % 4] << 12 >> 12;
    }
    return values;
  };
  const auto xs = doubles(), ys = doubles();
  const auto quotients = run("ulong", "r = as_ulong(as_double(x) / as_double(y))", xs, ys);
  const auto roots = run("ulong", "r = as_ulong(sqrt(as_double(x)))", xs, ys);
  const auto agree = [](U64 bits, double expected) {
    return std::isnan(expected) ? std::isnan(std::bit_cast<double>(bits))
                                : bits == std::bit_cast<U64>(expected);
  };
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const auto x = std::bit_cast<double>(xs[i]), y = std::bit_cast<double>(ys[i]);
    ASSERT_TRUE(agree(quotients[i], x / y)) << std::hexfloat << x << " / " << y;
    ASSERT_TRUE(agree(roots[i], std::sqrt(x))) << std::hexfloat << x;
  }
}

// OpenCL does not promise it, but programs cast these to integers.
TEST_F(Results, WholePowersAndTheirLogarithmsAreExactInDoubles) {
  std::vector<double> bases, exponents, powers;
  for (U64 base = 2; base < 200; ++base) {
    for (U64 power = base, exponent = 1; power < U64{1} << 53; power *= base, ++exponent) {
      bases.push_back(double(base));
      exponents.push_back(double(exponent));
      powers.push_back(double(power));
    }
  }
  EXPECT_EQ(run("double", "r = pow(x, y)", bases, exponents), powers);
  const std::vector<double> tens{1, 10, 100, 1e3, 1e4, 1e9, 1e15, 1e22},
      zeros{0, 1, 2, 3, 4, 9, 15, 22};
  EXPECT_EQ(run("double", "r = exp10(x)", zeros, zeros), tens);
  EXPECT_EQ(run("double", "r = log10(x)", tens, tens), zeros);
}

/// A block that mixes the state, then jumps by two of its bits. Targets past the end leave.
struct RandomBlock {
  std::uint32_t addend;
  std::array<std::size_t, 4> targets;
};

std::uint32_t follow(const std::vector<RandomBlock>& blocks, std::uint32_t state) {
  for (std::size_t at = 0, fuel = 200; at < blocks.size();) {
    state = state * 33 + blocks[at].addend;
    const std::size_t target = blocks[at].targets[state >> 13 & 3];
    if (target <= at && --fuel == 0) return ~state;
    at = target;
  }
  return state;
}

std::string as_gotos(const std::vector<RandomBlock>& blocks) {
  std::string text = "uint fuel = 200;";
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    text += fmt::format("b{}: x = x * 33 + {}U; switch (x >> 13 & 3) {{", at, blocks[at].addend);
    for (std::size_t way = 0; const std::size_t target : blocks[at].targets)
      text += fmt::format("case {}: {} goto b{};", way++,
                          target <= at ? "if (--fuel == 0) { xs[i] = ~x; return; }" : "",
                          std::min(target, blocks.size()));
    text += "}";
  }
  return text + fmt::format("b{}: r = x", blocks.size());
}

TEST_F(Results, RandomGotosMatchTheHost) {
  std::vector<std::uint32_t> states(256);
  for (std::uint32_t& state : states)
    state = random();
  for (int round = 0; round < 40; ++round) {
    // The long ones are chains with exits, which nest too deeply to stay nested.
    const bool is_chain = round % 20 == 0;
    std::vector<RandomBlock> blocks(is_chain ? 90 : 2 + random() % 14);
    for (std::size_t at = 0; at < blocks.size(); ++at) {
      blocks[at].addend = random();
      for (std::size_t& target : blocks[at].targets)
        target = random() % (is_chain ? 8 : 2) != 0 ? at + 1
                 : is_chain                         ? (at > 80 ? 3 : blocks.size() - 1)
                                                    : random() % (blocks.size() + 1);
    }
    const auto results = run("uint", as_gotos(blocks), states, states);
    for (std::size_t i = 0; i < states.size(); ++i)
      ASSERT_EQ(results[i], follow(blocks, states[i])) << as_gotos(blocks);
  }
}

TEST_F(Results, ClassTestsTakeInWhatTheyName) {
  // One of each class, in the order of the bits of __builtin_isfpclass, and then more NaNs.
  const std::vector<std::uint32_t> numbers = {0x7FBFFFFF, 0x7FC00000, 0xFF800000, 0x80800000,
                                              0x807FFFFF, 0x80000000, 0,          1,
                                              0x7F7FFFFF, 0x7F800000, 0xFF800001, 0xFFFFFFFF};
  for (int round = 0; round < 4; ++round) {
    std::array<unsigned, 32> masks;
    std::string body;
    for (unsigned i = 0; i < masks.size(); ++i) {
      masks[i] = random() % 1024;
      // LLVM makes comparisons of some masks, and those take denormals for zeros.
      masks[i] = (masks[i] & ~0x90U) | (masks[i] >> 1 & 0x10) | (masks[i] << 1 & 0x80);
      body += fmt::format("r |= (uint)__builtin_isfpclass(as_float(x), {}) << {};", masks[i], i);
    }
    const auto results = run("uint", body, numbers, numbers);
    for (unsigned number = 0; number < numbers.size(); ++number)
      for (unsigned i = 0; i < masks.size(); ++i)
        EXPECT_EQ(results[number] >> i & 1, masks[i] >> number % 10 & 1) << masks[i];
  }
}

TEST_F(Results, LdexpKeepsNan) {
  for (const double result : run<double>("double", "r = ldexp(x, (int)y)", {NAN, NAN}, {1e9, -1e9}))
    EXPECT_TRUE(std::isnan(result));
}

// OpenCL 1.1, 7.5.1.
TEST_F(Results, FunctionsOfHalfTurnsHaveTheSpecifiedSigns) {
  const auto expect = [&]<class T>(T, const char* type) {
    const auto check = [&](const char* name, const std::vector<T>& xs,
                           const std::vector<T>& wanted) {
      const auto results = run(type, fmt::format("r = {}(({}3)x).z", name, type), xs, xs);
      for (std::size_t i = 0; i < xs.size(); ++i)
        EXPECT_EQ(fmt::format("{}", results[i]), fmt::format("{}", wanted[i])) << name << xs[i];
    };
    check("sinpi", {0, -0.0, 1, -1, 2, -3, 0x1p60}, {0, -0.0, 0, -0.0, 0, -0.0, 0});
    check("cospi", {0.5, -0.5, 1.5, 2.5}, {0, 0, 0, 0});
    check("tanpi", {-0.0, 1, -1, 2, -2, 0x1p60}, {-0.0, -0.0, 0, 0, -0.0, 0});
    check("tanpi", {0.5, 1.5, -0.5, -1.5}, {INFINITY, -INFINITY, -INFINITY, INFINITY});
    check("atanpi", {0, -0.0, -INFINITY}, {0, -0.0, -0.5});
  };
  expect(float{}, "float");
  expect(double{}, "double");
}

TEST_F(Results, NanOfAnyCodeIsNan) {
  for (const double result : run<double>("double", "r = nan((ulong2)y).y", {0, 0}, {0, 7}))
    EXPECT_TRUE(std::isnan(result));
}

TEST_F(Results, RestrictDoesNotHideOtherWorkItemsAcrossABarrier) {
  cl_kernel kernel = build(R"(__attribute__((reqd_work_group_size(2, 1, 1)))
      kernel void k(global int* restrict x) {
        int before = x[0];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 1) x[0] = 9;
        barrier(CLK_GLOBAL_MEM_FENCE);
        x[1 + get_local_id(0)] = x[0] - before;
      })");
  cl_mem out = buffer({4, 0, 0});
  set_arguments(kernel, out);
  const std::size_t two = 2;
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &two, &two, 0, nullptr, nullptr);
  EXPECT_EQ(read(out), (std::vector{9, 5, 5}));
}

TEST_F(Results, AtomicsAreRightBesideBuffersThatStayOnFastPath) {
  cl_kernel kernel = build(R"(kernel void k(global int* restrict counts, global int* restrict out) {
    const int2 steps = ((global int2*)counts)[1];
    out[atomic_add(counts, steps.x)] += steps.y;
    atomic_cmpxchg(counts + 1, 0, 9);
  })");
  cl_mem counts = buffer({0, 0, 1, 5}), out = buffer(std::vector(200, 2));
  set_arguments(kernel, counts, out);
  ASSERT_EQ(launch(kernel, 200), CL_SUCCESS);
  EXPECT_EQ(read(counts), (std::vector{200, 9, 1, 5}));
  EXPECT_EQ(read(out), std::vector(200, 7));
}

TEST_F(Results, OverAThousandValuesMeetAtALoopsHead) {
  constexpr std::size_t count = 1010;
  std::string before, steps, after;
  for (std::size_t i = 0; i < count; ++i) {
    before += fmt::format("uint v{0} = x + {0};", i);
    steps += fmt::format("v{} += v{};", i, (i + 1) % count);
    after += fmt::format("r = r * 3 ^ v{};", i);
  }
  const std::vector<std::uint32_t> starts{7, 8, 0xFFFFFF00}, trips{0, 1, 5};
  std::vector<std::uint32_t> expected(starts.size());
  for (std::size_t item = 0; item < starts.size(); ++item) {
    std::array<std::uint32_t, count> values{};
    std::iota(values.begin(), values.end(), starts[item]);
    for (std::size_t step = 0; step < trips[item] * count; ++step)
      values[step % count] += values[(step + 1) % count];
    for (const std::uint32_t value : values)
      expected[item] = expected[item] * 3 ^ value;
  }
  EXPECT_EQ(run("uint", before + "while (y--) {" + steps + "}" + after, starts, trips), expected);
}

TEST_F(Results, EveryLaneGetsALockInTurn) {
  cl_kernel kernel = build(R"(kernel void k(volatile global int* x) {
        for (bool done = false; !done;)
          if (atomic_xchg(x, 1) == 0) { x[1] += 1; done = true; atomic_xchg(x, 0); }
      })");
  cl_mem out = buffer({0, 0});
  set_arguments(kernel, out);
  launch(kernel, 64);
  EXPECT_EQ(read(out)[1], 64);
}

} // namespace
} // namespace taiga::frontend
