#include "device/perturbation.h"

#include "device/plan/nans.h"

#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

namespace taiga::device {
namespace {

using Outcomes = Perturbation::Outcomes;

/// One lane's part of them.
struct Outcome {
  std::uint32_t operand, result, low_result;
  std::uint64_t choice;
};

constexpr unsigned id_registers = 2;
constexpr std::uint32_t sign_bit = 0x80000000, half_infinity = 0x7C00, half_nan = 0x7E00;

/// The finaliser of SplitMix64: each bit of the result depends on every bit of `x`.
std::uint64_t mixed(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

float as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }
bool stays(const Outcome& lane) { return lane.choice % 2 == 0; }

// The true values of the transcendental opcodes, to far more bits than a float has.
double reciprocal(double x) { return 1 / x; }
double root(double x) { return std::sqrt(x); }
double reciprocal_root(double x) { return 1 / std::sqrt(x); }
double power(double x) { return std::exp2(x); }
double logarithm(double x) { return std::log2(x); }
/// Beyond 256 turns, the manual gives the results for none.
double radians(double turns) {
  return std::abs(turns) > 256 ? 0 : 2 * std::numbers::pi * (turns - std::round(turns));
}
double sine(double turns) { return std::sin(radians(turns)); }
double cosine(double turns) { return std::cos(radians(turns)); }

/// The float on either side of the true value. Exact and special results stay.
template <double (*true_value)(double)> std::uint32_t either_float(Outcome lane) {
  const float result = as_float(lane.result);
  if (!std::isnormal(result)) return lane.result;
  const double exact = true_value(as_float(lane.operand));
  if (!std::isnormal(exact) || std::abs(exact - result) <= 0x1p-45 * std::abs(exact))
    return lane.result;
  // Arithmetic in place of branches, which the processor would guess wrongly half of the time.
  const std::uint32_t step = 2 * std::uint32_t(std::abs(exact) > std::abs(result)) - 1;
  const std::uint32_t other = lane.result + step * (lane.choice % 2);
  return std::isnormal(as_float(other)) ? other : lane.result;
}

/// The same for an estimate of a double, which the engines cut off after the high dword.
std::uint32_t either_high_dword(Outcome lane) {
  const std::uint32_t size = lane.result & ~sign_bit;
  const bool both_are_normal = size >= 0x00100000 && size < 0x7FEFFFFF;
  return stays(lane) || lane.low_result == 0 || !both_are_normal ? lane.result : lane.result + 1;
}

/// The half on either side of the float.
std::uint32_t either_half(Outcome lane) {
  const std::uint32_t bits = lane.result & 0x7FFF;
  if (stays(lane) || bits > half_infinity) return lane.result;
  const float size = bits == half_infinity ? INFINITY
                     : bits < 0x400        ? float(bits) * 0x1p-24F
                                           : as_float((bits << 13) + 0x38000000);
  const float exact = std::abs(as_float(lane.operand));
  return lane.result + (exact > size ? 1 : exact < size ? -1 : 0);
}

/// What a reciprocal with a float's 24 bits would give, rounded either way.
std::uint32_t near_reciprocal(std::uint32_t size, std::uint32_t largest, std::uint64_t choice) {
  const std::uint32_t error = size >> 23;
  const std::uint64_t varied =
      std::uint64_t{size} - error + std::uint32_t(choice) % (2 * error + 2);
  return std::min<std::uint64_t>(varied, largest);
}

std::uint32_t unsigned_reciprocal(Outcome lane) {
  return lane.operand == 0 ? lane.choice : near_reciprocal(lane.result, UINT32_MAX, lane.choice);
}

std::uint32_t signed_reciprocal(Outcome lane) {
  if (lane.operand == 0) return lane.choice;
  if (lane.operand < sign_bit) return near_reciprocal(lane.result, INT32_MAX, lane.choice);
  return 0 - near_reciprocal(0 - lane.result, INT32_MAX, lane.choice);
}

std::uint32_t any_beyond_int(Outcome lane) {
  const float x = as_float(lane.operand);
  return std::isfinite(x) && (x >= 0x1p31F || x < -0x1p31F) ? lane.choice : lane.result;
}

std::uint32_t any_below_uint(Outcome lane) {
  const float x = as_float(lane.operand);
  return std::isfinite(x) && x <= -1 ? lane.choice : lane.result;
}

/// The manual saturates to "-max_int", which may be the least integer or the one above it.
std::uint32_t either_least_int(Outcome lane) {
  return lane.result == sign_bit && !stays(lane) ? sign_bit + 1 : lane.result;
}

/// As on a card, the same operand always gives the same result.
template <auto vary> [[gnu::flatten]] void in_each_lane(const Outcomes& all) {
  for_each_lane(all.active, [&](unsigned lane) {
    const std::uint32_t operand = all.operands[lane];
    all.results[lane] =
        vary({operand, all.results[lane], all.low_results[lane], mixed(all.salt + operand)});
  });
}

constexpr auto variation_of(Op op) -> void (*)(const Outcomes&) {
  switch (op) {
  case Op::RECIP_IEEE:
  case Op::RECIP_CLAMPED:
  case Op::RECIP_FF: return in_each_lane<either_float<reciprocal>>;
  case Op::RECIPSQRT_IEEE:
  case Op::RECIPSQRT_CLAMPED:
  case Op::RECIPSQRT_FF: return in_each_lane<either_float<reciprocal_root>>;
  case Op::SQRT_IEEE: return in_each_lane<either_float<root>>;
  case Op::EXP_IEEE: return in_each_lane<either_float<power>>;
  case Op::LOG_IEEE:
  case Op::LOG_CLAMPED: return in_each_lane<either_float<logarithm>>;
  case Op::SIN: return in_each_lane<either_float<sine>>;
  case Op::COS: return in_each_lane<either_float<cosine>>;
  case Op::RECIP_64:
  case Op::RECIP_CLAMPED_64:
  case Op::RECIPSQRT_64:
  case Op::RECIPSQRT_CLAMPED_64:
  case Op::SQRT_64: return in_each_lane<either_high_dword>;
  case Op::FLT32_TO_FLT16: return in_each_lane<either_half>;
  case Op::RECIP_UINT: return in_each_lane<unsigned_reciprocal>;
  case Op::RECIP_INT: return in_each_lane<signed_reciprocal>;
  case Op::FLT_TO_INT:
  case Op::TRUNCATE_TO_INT: return in_each_lane<any_beyond_int>;
  case Op::FLT_TO_UINT: return in_each_lane<any_below_uint>;
  case Op::FLT_TO_INT_FLOOR:
  case Op::FLT_TO_INT_RPI: return in_each_lane<either_least_int>;
  default: return nullptr;
  }
}

/// The manual gives the NaNs of conversions between floats and doubles, and of most opcodes on
/// doubles. It gives none for floats.
std::uint32_t open_nan_of(Op op) {
  if (op == Op::FLT32_TO_FLT16) return half_nan;
  if (op == Op::FMA_64 || variation_of(op) == in_each_lane<either_high_dword>)
    return default_nan_64 >> 32;
  return signature(op).result == isa::AluType::f32 && !has_own_nan(op) ? default_nan : 0;
}

/// Whether the addresses rise from lane to lane, so far that no two lanes share a byte.
bool are_apart(const Wave& wave, const Step& step) {
  const std::uint32_t* index = row_of(wave, step.in[0]);
  const std::uint32_t shift = step.access.shift, bytes = step.access.bytes();
  std::uint32_t spare = 0;
  for (unsigned lane = 1; lane < max_lanes; ++lane)
    spare |= ((index[lane] - index[lane - 1]) << shift) - bytes;
  return spare < 1 << 24;
}

} // namespace

Perturbation::Perturbation(std::uint64_t seed) : seed_(mixed(seed + 0x9E3779B97F4A7C15)) {
  for (std::size_t op = 0; op < op_count; ++op)
    freedoms_[op] = {variation_of(Op(op)), open_nan_of(Op(op))};
  // The manual's tables for these two name both the operand and the default NaN.
  for (const Op op : {Op::ADD_64, Op::MUL_64})
    freedoms_[unsigned(op)].passes_nans = noise(unsigned(op)) % 2 != 0;
  for (std::size_t i = 0; i < pool_.size(); ++i)
    pool_[i] = mixed(seed_ + i);
}

std::uint64_t Perturbation::noise(std::uint64_t a, std::uint64_t b) const {
  return mixed(mixed(seed_ + a) + b);
}

std::uint64_t Perturbation::salt_of(const Wave& wave) const {
  std::uint64_t salt = 0;
  for (std::size_t i = 0; i < wave.values.size(); i += 2)
    salt = mixed(salt + (std::uint64_t{wave.values[i]} << 32 | wave.values[i + 1]));
  return salt;
}

/// A step that shares no factor with the count comes to each number once.
std::uint64_t Perturbation::reorder(std::uint64_t position, std::uint64_t count,
                                    std::uint64_t salt) const {
  if (count == 1) return 0;
  std::uint64_t step = noise(salt, 1) % count;
  while (std::gcd(step, count) != 1)
    ++step;
  return (static_cast<unsigned __int128>(position) * step + noise(salt, 2)) % count;
}

const std::uint32_t* Perturbation::noisy_row(std::uint64_t salt, unsigned number) const {
  return &pool_[noise(salt, number) % (pool_.size() - max_lanes)];
}

void Perturbation::fill_lds(const Wave& wave, std::uint32_t bytes) const {
  const std::uint64_t salt = ~salt_of(wave);
  for (std::uint32_t at = 0; at < bytes; at += row_bytes)
    std::memcpy(wave.lds + at, noisy_row(salt, at), std::min(row_bytes, bytes - at));
}

std::vector<std::pair<unsigned, Home>> Perturbation::unset_homes(const Plan& faithful) {
  return {faithful.homes.lower_bound(4 * id_registers), faithful.homes.end()};
}

void Perturbation::fill_registers(const Wave& wave,
                                  std::span<const std::pair<unsigned, Home>> homes) const {
  const std::uint64_t salt = salt_of(wave);
  for (const auto& [channel, home] : homes) {
    auto* rows = home.is_private ? wave.private_memory : reinterpret_cast<std::byte*>(wave.rows);
    std::memcpy(rows + std::size_t{home.row} * row_bytes, noisy_row(salt, channel), row_bytes);
  }
}

void Perturbation::pass_nans(Wave& wave, const Step& step) {
  std::array<std::uint64_t, max_lanes> nans{};
  for (const unsigned first_row : {2, 0})
    for_each_lane(wave.active, [&](unsigned lane) {
      const std::uint64_t high = row_of(wave, step.in[first_row + 1])[lane];
      const std::uint64_t bits = high << 32 | row_of(wave, step.in[first_row])[lane];
      if (std::isnan(std::bit_cast<double>(bits))) nans[lane] = bits;
    });
  wave.run_step(wave, step);
  for (unsigned half = 0; half < 2; ++half)
    for_each_lane(wave.active, [&](unsigned lane) {
      if (nans[lane] != 0) wave.rows[step.out[half] * max_lanes + lane] = nans[lane] >> 32 * half;
    });
}

void Perturbation::run_alu_step(Wave& wave, const Step& step) const {
  if (freedoms_[unsigned(step.op)].passes_nans) return pass_nans(wave, step);
  std::array<std::uint32_t, max_lanes> operands; // Of a double, the high dwords.
  const unsigned last_row = rows_of(signature(step.op).parameters[0]) - 1;
  std::copy_n(row_of(wave, step.in[last_row]), max_lanes, operands.begin());
  wave.run_step(wave, step);
  const std::uint32_t* low = row_of(wave, step.out[0]);
  std::uint32_t* results = wave.rows + std::size_t{step.out[step.outputs - 1]} * max_lanes;
  freedoms_[unsigned(step.op)].vary(
      {operands.data(), low, results, wave.active, noise(unsigned(step.op))});
  if (has_open_nan(wave, step)) vary_nans(wave, step);
}

/// Each opcode has a quiet NaN of its own.
void Perturbation::vary_nans(Wave& wave, const Step& step) const {
  const std::uint32_t nan = freedoms_[unsigned(step.op)].nan;
  const std::uint32_t sign = nan == half_nan ? 0x8000 : sign_bit;
  const std::uint32_t payload = (1U << std::countr_zero(nan)) - 1;
  const std::uint32_t other = nan ^ (noise(unsigned(step.op), nan) & (sign | payload));
  std::uint32_t* results = wave.rows + std::size_t{step.out[step.outputs - 1]} * max_lanes;
  for_each_lane(wave.active, [&](unsigned lane) {
    if (results[lane] == nan) results[lane] = other;
  });
}

/// Engines take lanes in ascending order, so in two random halves any lane can come before another.
void Perturbation::run_write(Wave& wave, const Step& step) const {
  const std::uint64_t active = wave.active;
  if (std::has_single_bit(active) || are_apart(wave, step)) return wave.run_step(wave, step);
  const std::uint64_t first = noise(salt_of(wave) + wave.fuel, step.from.slot);
  for (const std::uint64_t half : {first, ~first}) {
    wave.active = active & half;
    wave.run_step(wave, step);
  }
  wave.active = active;
}

} // namespace taiga::device
