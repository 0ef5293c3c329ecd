#include "device/interpreter/interpreter.h"

#include "device/plan/nans.h"

namespace taiga::device::TAIGA_HOST {
namespace {

using U = Vector<std::uint32_t>;
template <class T> using Single = Lanes<T, 1>;
constexpr std::uint32_t whole_vector = (1U << width) - 1;

/// Calls `body(first lane, its vector's active lanes)` for each host vector that has any.
[[gnu::always_inline]] inline void for_active_vectors(std::uint64_t active, auto body) {
  for (unsigned lane = 0; active != 0; lane += width, active >>= width)
    if (const std::uint32_t lanes = active & whole_vector) body(lane, lanes);
}

void write(std::uint32_t* to, U value, std::uint32_t lanes) {
  if (lanes != whole_vector) value = select(from_bits<width>(lanes), value, U::load(to));
  value.store(to);
}

template <auto function, auto own_nan = nullptr>
[[gnu::flatten]] void compute(Wave& wave, const Step& step) {
  constexpr Signature shape = signature_of(function);
  constexpr unsigned inputs = shape.first_row(shape.arity);
  const std::uint32_t* in[inputs];
  for (unsigned i = 0; i < inputs; ++i)
    in[i] = row_of(wave, step.in[i]);
  std::uint32_t* const out[] = {output_row(wave, step.out[0]), output_row(wave, step.out[1])};

  const auto one_vector = [&](unsigned lane, std::uint32_t lanes) {
    const auto read = [&]<class P>(unsigned row) {
      if constexpr (type_of<P> == isa::AluType::f64)
        return join(U::load(in[row] + lane), U::load(in[row + 1] + lane));
      else
        return P::load(in[row] + lane);
    };
    auto result = call_with_rows(function, read);
    if constexpr (!std::is_null_pointer_v<decltype(own_nan)>)
      result = select(is_nan(result), call_with_rows(own_nan, read), result);
    else if constexpr (shape.result != isa::AluType::bits)
      result = with_default_nan(result);
    if constexpr (shape.result == isa::AluType::f64) {
      write(out[0] + lane, low(result), lanes);
      write(out[1] + lane, high(result), lanes);
    } else {
      write(out[0] + lane, bit_as<std::uint32_t>(result), lanes);
    }
  };
  if (wave.active == ~std::uint64_t{0}) {
    for (unsigned lane = 0; lane < max_lanes; lane += width)
      one_vector(lane, whole_vector);
    return;
  }
  const std::uint32_t unmasked = step.masked ? 0 : whole_vector;
  for_active_vectors(
      wave.active, [&](unsigned lane, std::uint32_t lanes) { one_vector(lane, lanes | unmasked); });
}

/// One step's view of its space.
struct Window {
  std::byte* data;
  std::uint32_t limit, shift, offset;
  const std::uint32_t* index;

  Window(const Wave& wave, const Step& step)
      : data(step.access.space == lds_space       ? wave.lds
             : step.access.space == private_space ? wave.private_memory
                                                  : wave.spaces[step.access.space]),
        limit(wave.constants[step.in[1] - constant_row]), shift(step.access.shift),
        offset(step.access.offset), index(row_of(wave, step.in[0])) {}

  U addresses(unsigned lane) const { return (U::load(index + lane) << shift) + offset; }

  /// Whether the addresses rise from the first by `stride`, and are all inside.
  bool is_regular(U addresses, std::uint32_t stride) const {
    const std::uint32_t first = addresses.raw[0];
    return to_bits(addresses == first + lane_numbers<width>() * stride) == whole_vector &&
           std::uint64_t{first} + std::uint64_t{width - 1} * stride < limit;
  }
};

template <class Element> std::uint32_t read_element(const std::byte* from, unsigned index) {
  Element value;
  std::memcpy(&value, from + index * sizeof value, sizeof value);
  return value;
}

template <class Element, unsigned count> [[gnu::flatten]] void load(Wave& wave, const Step& step) {
  const Window window(wave, step);
  std::uint32_t* out[count];
  for (unsigned i = 0; i < count; ++i)
    out[i] = output_row(wave, step.out[i]);
  for_active_vectors(wave.active, [&](unsigned lane, std::uint32_t lanes) {
    const U addresses = window.addresses(lane);
    const std::byte* first = window.data + addresses.raw[0];
    if (window.is_regular(addresses, sizeof(Element) * count)) {
      U values[count];
      for (unsigned i = 0; i < count; ++i)
        for (unsigned j = 0; j < width; ++j)
          values[i].raw[j] = read_element<Element>(first, j * count + i);
      if constexpr (count == 1) values[0] = convert<std::uint32_t>(Vector<Element>::load(first));
      for (unsigned i = 0; i < count; ++i)
        write(out[i] + lane, values[i], lanes);
    } else if (window.is_regular(addresses, 0)) {
      for (unsigned i = 0; i < count; ++i)
        write(out[i] + lane, read_element<Element>(first, i), lanes);
    } else {
      for_each_lane(lanes, [&](unsigned j) {
        static constexpr std::byte zeros[16]{};
        const std::uint32_t address = addresses.raw[j];
        const std::byte* from = window.data + address;
        if (address >= window.limit) [[unlikely]] {
          constexpr std::uint32_t widest = sizeof zeros;
          const bool guarded = step.access.space == lds_space || step.access.whole_memory;
          const bool overlaps = guarded && address + widest < window.limit + 2 * widest;
          from = overlaps ? window.data - widest + (address + widest) : zeros;
        }
        for (unsigned i = 0; i < count; ++i)
          out[i][lane + j] = read_element<Element>(from, i);
      });
    }
  });
}

template <class Element, unsigned count> [[gnu::flatten]] void store(Wave& wave, const Step& step) {
  const Window window(wave, step);
  // Nothing is bound, as for the probes of tools.
  if (window.limit == 0) return;
  const std::uint32_t* in[count];
  for (unsigned i = 0; i < count; ++i)
    in[i] = row_of(wave, step.in[2 + i]);
  for_active_vectors(wave.active, [&](unsigned lane, std::uint32_t lanes) {
    const U addresses = window.addresses(lane);
    if (count == 1 && lanes == whole_vector && window.is_regular(addresses, sizeof(Element)))
      return convert<Element>(U::load(in[0] + lane)).store(window.data + addresses.raw[0]);
    for_each_lane(lanes & to_bits(addresses < window.limit), [&](unsigned j) {
      Element values[count];
      for (unsigned i = 0; i < count; ++i)
        values[i] = in[i][lane + j];
      std::memcpy(window.data + addresses.raw[j], values, sizeof values);
    });
  });
}

/// A locked instruction waits for its cache line alone. Asked for beforehand, the lines come from
/// memory, or from other cores, side by side.
void claim_lines(const Window& window, std::uint64_t lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint32_t address = (window.index[lane] << window.shift) + window.offset;
    if (address < window.limit) asm("prefetchw %0" : : "m"(window.data[address]));
  });
}

/// Lanes take their turns in order. Only device memory is shared with other threads, and there
/// neighbours with one address make a single update together, as they do for a counter.
template <auto function> [[gnu::flatten]] void atomic(Wave& wave, const Step& step) {
  using M = Meaning<Single>;
  const Window window(wave, step);
  const std::uint32_t* const in[] = {row_of(wave, step.in[2]), row_of(wave, step.in[3])};
  const auto is = [](auto other) {
    if constexpr (std::is_same_v<decltype(other), decltype(function)>) return other == function;
    return false;
  };
  // The output may be the row of an operand, which a second try reads again.
  std::uint32_t seen[max_lanes];
  const auto updated = [&](std::uint32_t value, std::uint64_t lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      seen[lane] = value;
      value = call_with_rows(function, [&]<class P>(unsigned row) {
                return P::load(row == 0 ? &seen[lane] : in[row - 1] + lane);
              }).raw[0];
    });
    return value;
  };
  const auto first_index = [&](std::uint64_t lanes) {
    return window.index[std::countr_zero(lanes)];
  };
  if (step.access.space != lds_space) claim_lines(window, wave.active);
  for (std::uint64_t left = wave.active; left != 0;) {
    const std::uint64_t before = left;
    const std::uint32_t index = first_index(left);
    while (left != 0 && first_index(left) == index)
      left &= left - 1;
    const std::uint64_t lanes = before & ~left;
    const std::uint32_t address = (index << window.shift) + window.offset;
    auto* cell = reinterpret_cast<std::uint32_t*>(window.data + (address & ~3U));
    if (address >= window.limit) {
      for_each_lane(lanes, [&](unsigned lane) { seen[lane] = 0; });
    } else if (step.access.space == lds_space) {
      *cell = updated(*cell, lanes);
    } else if (is(&M::ADD_INT) || is(&M::SUB_INT)) {
      const std::uint32_t old = __atomic_fetch_add(cell, updated(0, lanes), __ATOMIC_SEQ_CST);
      if (step.outputs != 0) updated(old, lanes);
    } else {
      std::uint32_t old = __atomic_load_n(cell, __ATOMIC_SEQ_CST);
      for (std::uint32_t value = updated(old, lanes); value != old; value = updated(old, lanes))
        if (__atomic_compare_exchange_n(cell, &old, value, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
          break;
    }
  }
  if (step.outputs == 0) return;
  std::uint32_t* const out = output_row(wave, step.out[0]);
  for_each_lane(wave.active, [&](unsigned lane) { out[lane] = seen[lane]; });
}

Handler atomic_handler(Op op) {
  using M = Meaning<Single>;
  switch (op) {
#define TAIGA_ATOMIC(name)                                                                         \
  case Op::name: return atomic<&M::name>
    TAIGA_ATOMIC(ADD_INT);
    TAIGA_ATOMIC(SUB_INT);
    TAIGA_ATOMIC(REVERSE_SUBTRACT);
    TAIGA_ATOMIC(INCREMENT);
    TAIGA_ATOMIC(DECREMENT);
    TAIGA_ATOMIC(MIN_INT);
    TAIGA_ATOMIC(MAX_INT);
    TAIGA_ATOMIC(MIN_UINT);
    TAIGA_ATOMIC(MAX_UINT);
    TAIGA_ATOMIC(AND_INT);
    TAIGA_ATOMIC(OR_INT);
    TAIGA_ATOMIC(XOR_INT);
    TAIGA_ATOMIC(MASK_OR);
    TAIGA_ATOMIC(COMPARE_EXCHANGE);
    TAIGA_ATOMIC(COMPARE_EXCHANGE_FLOAT);
#undef TAIGA_ATOMIC
  default: return atomic<&M::EXCHANGE>;
  }
}

Handler transfer_handler(const Step& step) {
  using std::uint8_t, std::uint16_t, std::uint32_t;
  static constexpr Handler loads[] = {load<uint8_t, 1>,  load<uint16_t, 1>, load<uint32_t, 1>,
                                      load<uint32_t, 2>, load<uint32_t, 3>, load<uint32_t, 4>};
  static constexpr Handler stores[] = {store<uint8_t, 1>,  store<uint16_t, 1>, store<uint32_t, 1>,
                                       store<uint32_t, 2>, store<uint32_t, 3>, store<uint32_t, 4>};
  const unsigned size = step.access.element_bytes / 2 + step.access.elements - 1;
  return step.kind == StepKind::load ? loads[size] : stores[size];
}

void copy_lane_value(Wave& wave, const Step& step) {
  for_active_vectors(wave.active, [&](unsigned lane, std::uint32_t lanes) {
    write(output_row(wave, step.out[0]) + lane,
          U::load(wave.lane_values + step.operand * max_lanes + lane), lanes);
  });
}

void copy_wave_value(Wave& wave, const Step& step) {
  const auto which = WaveValue(step.operand);
  const std::uint32_t value = which == WaveValue::mask_low    ? wave.active
                              : which == WaveValue::mask_high ? wave.active >> 32
                                                              : wave.values[step.operand];
  for_active_vectors(wave.active, [&](unsigned lane, std::uint32_t lanes) {
    write(output_row(wave, step.out[0]) + lane, value, lanes);
  });
}

} // namespace

constexpr std::array<Handler, op_count> compute_handlers = [] {
  std::array<Handler, op_count> handlers{};
  for_each_meaning<Meaning<Vector>>(
      [&]<auto function>(Op op) { handlers[unsigned(op)] = compute<function>; });
  for_each_own_nan<Vector>(
      [&]<auto function, auto nan>(Op op) { handlers[unsigned(op)] = compute<function, nan>; });
  return handlers;
}();

void run_step(Wave& wave, const Step& step) {
  switch (step.kind) {
  case StepKind::load:
  case StepKind::store: return transfer_handler(step)(wave, step);
  case StepKind::atomic: return atomic_handler(step.op)(wave, step);
  case StepKind::lane_value: return copy_lane_value(wave, step);
  case StepKind::wave_value: return copy_wave_value(wave, step);
  default: const FloatMode mode(step.rounding); compute_handlers[unsigned(step.op)](wave, step);
  }
}

std::uint64_t nonzero_lanes(const std::uint32_t* row) {
  std::uint64_t zero = 0;
  for (unsigned lane = 0; lane < max_lanes; lane += width)
    zero |= std::uint64_t{to_bits(U::load(row + lane) == 0)} << lane;
  return ~zero;
}

const Interpreter interpreter{interpret<false>, run_step, interpret<true>};

} // namespace taiga::device::TAIGA_HOST
