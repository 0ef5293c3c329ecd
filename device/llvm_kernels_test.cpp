// Checks the decoder, the validator and the device against a compiler that is not Taiga's.
#include "device/testing/outside_code.h"
#include "device/testing/rig.h"
#include "isa/assembly.h"
#include "isa/disassemble.h"
#include "isa/validate.h"

#include <fmt/format.h>
#include <functional>
#include <numeric>
#include <random>

namespace taiga::device::testing {
namespace {

using uint = std::uint32_t;
using ulong = std::uint64_t;
constexpr uint group_size = 128, items = 3 * group_size;

struct Case {
  std::string name;
  std::string body; ///< Sees `out`, `in`, its global id `i`, its local id `l`, and `n` = 37.
  std::function<uint(const uint* in, uint i, uint n)> expected;
};

/// Code that means the same in OpenCL C and in C++, so that the host's compiler says what is right.
#define SAME_ON_HOST(name, ...)                                                                    \
  {#name, "uint r = 0;" #__VA_ARGS__ "; out[i] = r;",                                              \
   [](const uint* in, uint i, [[maybe_unused]] uint n) {                                           \
     uint r = 0;                                                                                   \
     __VA_ARGS__;                                                                                  \
     return r;                                                                                     \
   }}

uint group_sum(const uint* in, uint i, uint /*n*/) {
  const uint* first = in + i / group_size * group_size;
  return std::accumulate(first, first + group_size, 0U);
}

// clang-format off
const std::vector<Case> cases = {
    SAME_ON_HOST(arithmetic, r = in[i] * n + (in[i] >> 7) - (i << 3)),
    SAME_ON_HOST(division, r = in[i] / (i + 1) + in[i] % n + (uint)((int)in[i] / -(int)(i + 2))),
    SAME_ON_HOST(bits, r = (in[i] << 5 | in[i] >> 27) ^ ((in[i] & n) | (i & ~n)) ^ (in[i] >> 9 & 63)),
    SAME_ON_HOST(floats, float a = (float)(in[i] & 4095), b = (float)(int)(i - 99);
                 r = (uint)(int)(a * b - (a > b ? a : b) * 0.5f)),
    SAME_ON_HOST(uniform_loop, for (uint k = 0; k < n; ++k) r = r * 31 + in[k] + i),
    SAME_ON_HOST(collatz, for (uint v = (in[i] & 1023) + 1; v != 1; ++r) v = v & 1 ? 3 * v + 1 : v / 2),
    SAME_ON_HOST(nested_loops, for (uint a = 0; a < i % 7; ++a)
                 for (uint b = 0; b < (in[a] & 7) + i % 3; ++b) r += in[a * 8 + b] ^ i),
    SAME_ON_HOST(break_and_continue, for (uint k = 0; k < n; ++k) {
                   if ((in[k] ^ i) % 4 == 0) continue;
                   if ((in[k + 1] + i) % 16 == 0) break;
                   r += in[k + 2]; }),
    SAME_ON_HOST(nested_ifs, if (in[i] & 1) { if (in[i] & 2) r = in[n]; else r = in[in[i] % n] + 1; }
                 else if (in[i] & 4) r = in[i / 2] * 3),
    SAME_ON_HOST(long_arithmetic, ulong a = (ulong)in[i] * in[n] + ((ulong)in[i / 2] << (i & 63));
                 r = (uint)(a >> 32) ^ (uint)(a >> (n & 63))),
    SAME_ON_HOST(long_division, r = (uint)((((ulong)in[i] << 20) + i) / (in[n] % 100000 + i + 1))),
    SAME_ON_HOST(private_array, uint p[9]; for (uint k = 0; k < 9; ++k) p[k] = in[k] + i;
                 p[in[i] % 9] = n; r = p[i % 9] + p[n % 9]),
    {"constant_table", "out[i] = primes[in[i] & 7];",
     [](auto in, uint i, uint) { return std::array{2, 3, 5, 7, 11, 13, 17, 19}[in[i] & 7]; }},
    {"narrow_argument", "out[i] = narrow + i;", [](auto, uint i, uint) { return i - 5; }},
    {"narrow_loads", "out[i] = ((global const char*)in)[i] + ((global const ushort*)in)[i];",
     [](auto in, uint i, uint) { return std::int8_t(in[i / 4] >> i % 4 * 8) + (in[i / 2] >> i % 2 * 16 & 65535); }},
    {"byte_stores", "for (uint k = 0; k < 4; ++k) ((global uchar*)out)[k * 384 + i] = k * 384 + i;",
     [](auto, uint i, uint) { return (i * 4 & 255) * 0x01010101 + 0x03020100; }},
    {"vectors", "if (i < 96) ((global uint4*)out)[i] = ((global const uint4*)in)[i].wzyx + n;",
     [](auto in, uint i, uint n) { return in[i ^ 3] + n; }},
    {"lds_reverse", "local uint t[128]; t[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[127 - l];",
     [](auto in, uint i, uint) { return in[i ^ 127]; }},
    {"lds_bytes", "local uchar t[128]; t[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[l ^ 65];",
     [](auto in, uint i, uint) { return in[i ^ 65] & 255; }},
    {"lds_reduction", R"(local uint t[128]; t[l] = in[i];
       for (uint s = get_local_size(0) / 2; s; s /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < s) t[l] += t[l + s]; }
       barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[0];)", group_sum},
    {"lock_step_reduction", R"(volatile local uint t[128]; t[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE);
       if (l < 64) { t[l] += t[l + 64]; for (uint s = 32; s; s /= 2) t[l] += t[l ^ s]; }
       barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[l & 63];)", group_sum},
    {"lds_atomics", R"(local uint t[1]; t[0] = 0; barrier(CLK_LOCAL_MEM_FENCE); atomic_add(t, in[i]);
       barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[0];)", group_sum},
};
// clang-format on

} // namespace

std::string compile_with_llvm() {
  std::string source = "constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};\n";
  for (const Case& each : cases)
    source +=
        fmt::format("kernel void {}(global uint* out, global const uint* in, uint n, char narrow)"
                    "{{ uint i = get_global_id(0), l = get_local_id(0); {} }}\n",
                    each.name, each.body);
  const std::string command =
      "cd '" TAIGA_LLVM_DIR "' && ./clang -target r600-- -mcpu=cypress -cl-std=CL1.1 -O2 "
      "-mllvm -amdgpu-internalize-symbols " // Without it, Clang 22 refuses local arrays.
      "-Xclang -mlink-builtin-bitcode -Xclang cypress.bc -x cl -c -o - - <<'END'\n" +
      source + "END";
  FILE* pipe = popen(command.c_str(), "r");
  std::string object;
  for (int byte; (byte = std::fgetc(pipe)) != EOF;)
    object += char(byte);
  EXPECT_EQ(pclose(pipe), 0);
  return object;
}

namespace {

void check(const Engine& engine, const isa::Kernel& kernel, const Case& each) {
  SCOPED_TRACE(each.name + ", " + engine.name());
  Words in(items), expected;
  std::ranges::generate(in, std::mt19937(1));
  for (uint i = 0; i < items; ++i)
    expected.push_back(each.expected(in.data(), i, 37));
  Rig rig(engine);
  const Surface input = rig.buffer(in), output = rig.buffer(Words(items));
  const Words constants{3, 1, 1, items, 1, 1, group_size, 1, 1, output.base, input.base, 37, 251};
  rig.launch.group_size[0] = group_size;
  rig.launch.group_count[0] = 3;
  rig.launch.constant_buffers[0] = constants;
  bind_uav(rig.launch, kernel.abi, 0,
           {.kind = SurfaceKind::buffer, .bytes = output.base + output.bytes});
  EXPECT_EQ(rig.run(kernel), "");
  EXPECT_EQ(rig.read(output), expected) << *isa::disassemble(kernel);
}

TEST(LlvmKernels, LoadValidateAndGiveRightResults) {
  const std::string object = compile_with_llvm();
  const Result<isa::Program> program = isa::load_program(object);
  ASSERT_TRUE(program) << program.error().message;
  EXPECT_EQ(program->chip, "Cypress");
  ASSERT_EQ(program->kernels.size(), cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const isa::Kernel& kernel = program->kernels[i];
    EXPECT_EQ(kernel.name, cases[i].name);
    EXPECT_EQ(isa::validate(kernel, *isa::find_chip("cypress")), std::vector<std::string>{});
    for (Engine engine : all_engines()) {
      check(engine, kernel, cases[i]);
      engine.chip = "cedar";
      if (cases[i].name != "lock_step_reduction" && engine.host_vectors != "baseline")
        check(engine, kernel, cases[i]);
    }
  }

  std::string for_cayman = object;
  for_cayman[36] = 15; // e_flags
  EXPECT_EQ(isa::load_program(for_cayman).error().message,
            "the binary is for Cayman, which Taiga does not model");
  for (std::size_t size = 0; size + 40 < object.size(); size += 97)
    EXPECT_FALSE(isa::load_program(object.substr(0, size))) << size;
}

TEST(LlvmKernels, AssembleToTheSameWords) {
  const isa::Program program = *isa::load_program(compile_with_llvm());
  const auto listing = isa::print_assembly(program);
  const auto again =
      listing ? isa::assemble(*listing, "k.s", *isa::find_chip("cypress")) : listing.error();
  ASSERT_TRUE(again) << again.error().message;
  EXPECT_TRUE(std::ranges::equal(again->kernels, program.kernels, {}, &isa::Kernel::words,
                                 &isa::Kernel::words));
}

} // namespace
} // namespace taiga::device::testing
