#include "device/plan/lower_parts.h"
#include "isa/abi.h"

#include <algorithm>
#include <bit>

namespace taiga::device {
namespace {

using isa::FetchOp;
using isa::RatOp;
using isa::Select;

/// The operation that gives an atomic's new value.
Op meaning_of(isa::Update update) {
  using enum isa::Update;
  switch (update) {
  case none: return Op::MOV;
  case store:
  case exchange: return Op::EXCHANGE;
  case add: return Op::ADD_INT;
  case subtract: return Op::SUB_INT;
  case reverse_subtract: return Op::REVERSE_SUBTRACT;
  case increment: return Op::INCREMENT;
  case decrement: return Op::DECREMENT;
  case min_int: return Op::MIN_INT;
  case max_int: return Op::MAX_INT;
  case min_uint: return Op::MIN_UINT;
  case max_uint: return Op::MAX_UINT;
  case bit_and: return Op::AND_INT;
  case bit_or: return Op::OR_INT;
  case bit_xor: return Op::XOR_INT;
  case mask_or: return Op::MASK_OR;
  case compare_exchange: return Op::COMPARE_EXCHANGE;
  case compare_exchange_float: return Op::COMPARE_EXCHANGE_FLOAT;
  }
  return Op::MOV;
}

/// Turns an index in units of `stride` into one that the access can scale by itself.
Row strided(PlanBuilder& b, Access& access, Row index, std::uint32_t stride) {
  if (!std::has_single_bit(stride)) return b.compute(Op::MULLO_UINT, {index, b.literal(stride)});
  access.shift = std::countr_zero(stride);
  return index;
}

/// A register that may be relative to the loop counter.
struct Gpr {
  unsigned number;
  bool relative = false;
};

Row read(PlanBuilder& b, Gpr gpr, unsigned channel) {
  return b.read_register(gpr.number, channel, b.by_loop_index(gpr.relative));
}

Gpr source_of(const isa::FetchInstruction& in) { return {in.source_gpr, in.source_relative}; }
/// Of a fetch or an export.
Gpr data_of(const auto& in, unsigned burst = 0) { return {in.gpr + burst, in.relative}; }

Quad read_quad(PlanBuilder& b, Gpr gpr, unsigned mask = 15) {
  Quad value;
  for (unsigned i = 0; i < 4; ++i)
    value[i] = (mask >> i & 1) != 0 ? read(b, gpr, i) : b.literal(0);
  return value;
}

void write_quad(PlanBuilder& b, Gpr gpr, const Quad& value, const isa::Swizzle& swizzle,
                const isa::Format& format) {
  for (unsigned i = 0; i < 4; ++i)
    if (swizzle[i] <= Select::one)
      b.write_register(gpr.number, i, selected(b, value, swizzle[i], format),
                       b.by_loop_index(gpr.relative));
}

/// One bit for each element that the swizzle takes.
unsigned elements_taken(const isa::Swizzle& swizzle) {
  unsigned mask = 0;
  for (const Select select : swizzle)
    mask |= 1U << unsigned(select) & 15;
  return mask;
}

void store_dwords(PlanBuilder& b, Access access, Row index, const Quad& value, unsigned mask) {
  const std::uint32_t offset = access.offset;
  while (mask != 0) {
    const unsigned first = std::countr_zero(mask), count = std::countr_one(mask >> first);
    access.offset = offset + 4 * first;
    b.store(access, index, std::span(value).subspan(first, count));
    mask &= ~0U << (first + count);
  }
}

/// The index of a scratch access, kept inside its array and inside the kernel's scratch.
std::optional<Row> scratch_index(PlanBuilder& b, const auto& in, Row index) {
  if (!in.indexed) return {};
  const unsigned used = in.array_base + in.burst;
  const unsigned room = b.kernel.scratch_elements - std::min(b.kernel.scratch_elements, used);
  return b.compute(Op::MIN_UINT, {index, b.literal(std::min<unsigned>(in.array_size, room))});
}

/// g[] is addressed in dwords, whatever the size of its elements.
Access global_buffer_access(PlanBuilder& b, const auto& in, unsigned burst) {
  return {.offset = (in.array_base + burst * in.element_dwords) * 4U,
          .space = b.space({Space::global_buffer}),
          .shift = 2};
}

void lower_memory_read(PlanBuilder& b, const isa::FetchInstruction& in, Row index) {
  const unsigned taken = elements_taken(in.swizzle) & ((1U << in.element_dwords) - 1);
  const auto element = in.op == FetchOp::RD_SCRATCH ? scratch_index(b, in, index) : std::nullopt;
  for (unsigned burst = 0; burst < in.burst; ++burst) {
    Quad value;
    value.fill(b.literal(0));
    if (in.op == FetchOp::RD_SCRATCH) {
      for (unsigned i = 0; i < 4; ++i)
        if ((taken >> i & 1) != 0) value[i] = b.read_scratch(in.array_base + burst, i, element);
    } else if (taken != 0) {
      Access access = global_buffer_access(b, in, burst);
      access.elements = std::bit_width(taken);
      access.coherent = in.uncached;
      std::copy_n(b.load(access, in.indexed ? index : value[0]).begin(), access.elements,
                  value.begin());
    }
    write_quad(b, data_of(in, burst), value, in.swizzle, in.format);
  }
}

void lower_vertex_fetch(PlanBuilder& b, const isa::FetchInstruction& in, Row index) {
  Access access{.offset = in.offset, .space = b.space({Space::resource, in.resource})};
  const SurfaceShape shape = b.plan.shapes[access.space];
  const isa::Format format = in.use_resource_format ? shape.format : in.format;
  const isa::Swizzle& order = in.use_resource_format ? shape.swizzle : isa::identity_swizzle;
  Quad value;
  value.fill(b.literal(0));
  if (in.op == FetchOp::GET_BUFFER_RESINFO) {
    value[0] = b.constant({Constant::extent, access.space, 0});
  } else if (shape.kind == SurfaceKind::return_buffer) {
    const Row same_slot = b.compute(Op::SETE_INT, {index, b.returned_slot});
    for (unsigned i = 0; i < 4; ++i)
      value[i] = b.compute(Op::AND_INT, {b.returned_value[i], same_slot});
    value = unpack_element(b, value, format);
  } else {
    access.coherent = shape.uncached;
    index = strided(b, access, index, in.no_stride ? 1 : shape.stride);
    const unsigned wanted =
        order == isa::identity_swizzle ? std::bit_width(elements_taken(in.swizzle)) : 4;
    value = swizzled(b, load_element(b, access, index, format, wanted), order, format);
  }
  write_quad(b, data_of(in), value, in.swizzle, format);
}

void lower_texture_fetch(PlanBuilder& b, const isa::FetchInstruction& in) {
  const std::uint16_t space = b.space({Space::resource, in.resource});
  const SurfaceShape shape = b.plan.shapes[space];
  const isa::Format coordinate_format{in.op == FetchOp::LD ? isa::DataFormat::x32
                                                           : isa::DataFormat::x32_float};
  if (info(in.op).reads_quad)
    return write_quad(b, data_of(in), differentiate(b, space, in), in.swizzle, coordinate_format);
  const Quad coordinates =
      swizzled(b, read_quad(b, source_of(in), elements_taken(in.source_swizzle)), in.source_swizzle,
               coordinate_format);
  if (in.op == FetchOp::SET_TEXTURE_OFFSETS)
    for (unsigned axis = 0; axis < 2; ++axis)
      b.assign(b.texel_offset[axis], coordinates[axis]);
  // With one level of detail, gradients change nothing.
  if (info(in.op).sets_state) return;
  Quad value = sample(b, space, in, coordinates);
  const isa::Format& format = info(in.op).compares ? coordinate_format : shape.format;
  if ((in.op == FetchOp::LD || info(in.op).uses_sampler) && !info(in.op).gathers)
    value = swizzled(b, value, shape.swizzle, format);
  write_quad(b, data_of(in), value, in.swizzle, format);
}

void lower_rat_atomic(PlanBuilder& b, const isa::Export& out, Access access, Row index) {
  const Op op = meaning_of(info(out.rat_op).update);
  const bool flushes = info(out.rat_op).has(isa::RatOpInfo::flushes_denormals);
  const auto operand = [&](unsigned channel) {
    const Row value = read(b, data_of(out), channel);
    return flushes ? b.compute(Op::FLUSH, {value}) : value;
  };
  Quad old{};
  if (out.rat_op == RatOp::NOP_RTN) {
    // Of a texture it returns a whole texel, unconverted.
    const SurfaceShape shape = b.plan.shapes[access.space];
    const unsigned bytes =
        shape.kind >= SurfaceKind::texture_1d ? layout(shape.format.data).bytes() : 4;
    access.element_bytes = bytes == 1 || bytes == 2 ? bytes : 4;
    access.elements = std::max(bytes / 4, 1U);
    access.coherent = true;
    old = b.load(access, index);
  } else if (signature(op).arity == 3) {
    old[0] = b.atomic(access, index, op, operand(3), operand(0));
  } else {
    old[0] = b.atomic(access, index, op, operand(0), b.literal(0));
  }
  if (!info(out.rat_op).returns()) return;
  for (unsigned i = 0; i < 4; ++i)
    b.assign(b.returned_value[i], i < access.elements ? old[i] : b.literal(0));
  b.assign(b.returned_slot, read(b, data_of(out), 1));
}

/// A combined export has its data in x and y, and its address in w of the same register.
Row export_index(PlanBuilder& b, const isa::CfInstruction& cf) {
  if (info(cf.op).is_combined) return read(b, data_of(cf.output), 3);
  return cf.output.indexed ? b.read_register(cf.output.index_gpr, 0) : b.literal(0);
}

unsigned data_mask(const isa::CfInstruction& cf) {
  return cf.output.mask & (info(cf.op).is_combined ? 3 : 15);
}

Row counter_address(PlanBuilder& b, const isa::FetchInstruction& in) {
  const Row named = b.literal(isa::abi::declared_gds_bytes + 4 * in.counter);
  if (in.resource_index_mode == 0) return named;
  return b.compute(Op::MULADD_UINT24,
                   {b.index_of_mode(in.resource_index_mode), b.literal(4), named});
}

void lower_gds(PlanBuilder& b, Flow& flow, const isa::FetchInstruction& in) {
  const auto read_sources = [&] {
    return swizzled(b, read_quad(b, source_of(in)), in.source_swizzle, {});
  };
  const auto perform = [&]() -> std::array<Row, 2> {
    if (in.gds_op == isa::LdsOp::ORDERED_ALLOC_RET)
      return {allocate_in_order(b, flow, [&] { return read_sources()[0]; }), b.literal(0)};
    Quad sources = read_sources();
    if (in.uses_counter) sources[0] = counter_address(b, in);
    const auto old = lower_lds(b, {.lds_op = in.gds_op, .lds_offset = in.gds_offset},
                               {sources[0], sources[1], sources[2]}, b.space({Space::gds}));
    const unsigned results = info(in.gds_op).results;
    return {results > 0 ? old[0] : b.literal(0), results > 1 ? old[1] : b.literal(0)};
  };
  if (in.gds_op == isa::LdsOp::ORDERED_ALLOC_RET && !in.broadcasts)
    return b.refuse("an ordered allocation needs BCAST_FIRST_REQ");
  const auto old = in.broadcasts ? broadcast(b, flow, perform) : perform();
  const unsigned results = info(in.gds_op).results;
  if (results > 0)
    write_quad(b, data_of(in), {old[0], old[results - 1], old[0], old[0]}, in.swizzle, {});
}

void lower_rat(PlanBuilder& b, const isa::CfInstruction& cf, std::uint8_t rat) {
  const isa::Export& out = cf.output;
  if (out.rat_op == RatOp::NOP) return;
  Access access{.space = b.space({Space::rat, rat})};
  const SurfaceShape shape = b.plan.shapes[access.space];
  const bool raw =
      info(out.rat_op).update == isa::Update::store && !info(out.rat_op).has(isa::RatOpInfo::typed);
  Row index = export_index(b, cf);
  if (!raw && shape.kind >= SurfaceKind::texture_1d)
    index = texel_address(b, access.space, read_quad(b, {out.index_gpr}, out.indexed ? 7 : 0));
  else
    index = strided(b, access, index, out.rat_op == RatOp::STORE_TYPED ? shape.stride : 4);
  if (out.rat_op == RatOp::STORE_TYPED)
    return store_element(b, access, index, read_quad(b, data_of(out), out.mask), out.mask);
  if (!raw) return lower_rat_atomic(b, out, access, index);
  const unsigned mask = cf.op == isa::CfOp::MEM_RAT ? out.mask & 1 : data_mask(cf);
  const unsigned stride = (out.array_size + 255) % 256 + 1; // In dwords; 0 stands for 256.
  for (unsigned burst = 0; burst < out.burst; ++burst) {
    Quad value = read_quad(b, data_of(out, burst), mask);
    if (out.rat_op == RatOp::STORE_RAW_FDENORM) value[0] = b.compute(Op::FLUSH, {value[0]});
    access.offset = burst * stride * 4;
    store_dwords(b, access, index, value, mask);
  }
}

void lower_pixel_export(PlanBuilder& b, const isa::Export& out) {
  Quad position;
  position.fill(b.literal(0));
  for (unsigned axis = 0; axis < 2; ++axis)
    position[axis] = pixel_position(b, axis);
  // All ones is outside every output.
  if (b.killed) position[0] = b.compute(Op::OR_INT, {position[0], *b.killed});
  unsigned mask = 0;
  for (unsigned i = 0; i < 4; ++i)
    mask |= unsigned(out.swizzle[i] <= Select::one) << i;
  for (unsigned burst = 0; burst < out.burst && out.array_base + burst < b.launch.outputs.size();
       ++burst) {
    const std::uint16_t space = b.space({Space::output, std::uint8_t(out.array_base + burst)});
    const Quad value =
        swizzled(b, read_quad(b, data_of(out, burst)), out.swizzle, b.plan.shapes[space].format);
    store_element(b, {.space = space}, texel_address(b, space, position), value, mask);
  }
}

void lower_memory_export(PlanBuilder& b, const isa::CfInstruction& cf) {
  const isa::Export& out = cf.output;
  const Row index = export_index(b, cf);
  const auto element =
      cf.op == isa::CfOp::MEM_SCRATCH ? scratch_index(b, out, index) : std::nullopt;
  for (unsigned burst = 0; burst < out.burst; ++burst) {
    const Quad value = read_quad(b, data_of(out, burst), out.mask);
    if (cf.op != isa::CfOp::MEM_SCRATCH)
      store_dwords(b, global_buffer_access(b, out, burst), index, value, data_mask(cf));
    for (unsigned i = 0; i < 4 && cf.op == isa::CfOp::MEM_SCRATCH; ++i)
      if ((out.mask >> i & 1) != 0) b.write_scratch(out.array_base + burst, i, value[i], element);
  }
}

/// A plan is made for the formats that it meets. So where a control-flow index is added to
/// `number`, each of the `choices` gets a branch of its own, and all other numbers share one, as
/// `otherwise`.
void for_each_choice(PlanBuilder& b, Flow& flow, unsigned index_mode, unsigned number,
                     const std::vector<unsigned>& choices, unsigned otherwise,
                     const std::function<void(unsigned)>& body) {
  const auto is_chosen = [&](unsigned choice) {
    return b.compute(Op::SETE_INT, {b.index_of_mode(index_mode), b.literal(choice - number)});
  };
  const auto none_is_chosen = [&] {
    Row any = b.literal(0);
    for (const unsigned choice : choices)
      any = b.compute(Op::OR_INT, {any, is_chosen(choice)});
    return b.compute(Op::NOT_INT, {any});
  };
  for (const unsigned choice : choices)
    flow.only_where([&] { return is_chosen(choice); }, [&] { body(choice); });
  flow.only_where(none_is_chosen, [&] { body(otherwise); });
}

void for_each_surface(PlanBuilder& b, Flow& flow, unsigned index_mode, Space named,
                      const std::function<void(unsigned)>& body) {
  if (index_mode == 0) return body(named.number);
  constexpr unsigned never_bound = 255;
  const unsigned count =
      named.kind == Space::rat ? b.launch.rats.size() : b.launch.resources.size();
  std::vector<unsigned> bound;
  for (unsigned number = named.number; number < count; ++number) {
    const std::uint16_t space = b.space({named.kind, std::uint8_t(number)});
    if (b.plan.shapes[space].kind != SurfaceKind::unbound) bound.push_back(number);
  }
  for_each_choice(b, flow, index_mode, named.number, bound, never_bound, body);
}

void for_each_sampler(PlanBuilder& b, Flow& flow, const isa::FetchInstruction& in,
                      const std::function<void(unsigned)>& body) {
  if (in.sampler_index_mode == 0 || !info(in.op).uses_sampler) return body(in.sampler);
  std::vector<unsigned> samplers;
  for (unsigned number = in.sampler; number < b.launch.samplers.size(); ++number)
    samplers.push_back(number);
  for_each_choice(b, flow, in.sampler_index_mode, in.sampler, samplers, b.launch.samplers.size(),
                  body);
}

void lower_surface_fetch(PlanBuilder& b, Flow& flow, isa::FetchInstruction in, unsigned resource) {
  const unsigned index = resource - std::exchange(in.resource, resource);
  if (info(in.op).kind == isa::FetchClass::vertex)
    return lower_vertex_fetch(b, in, read(b, source_of(in), unsigned(in.source_swizzle[0])));
  // One index usually chooses both, which needs no more branches.
  if (in.sampler_index_mode != 0 && in.sampler_index_mode == in.resource_index_mode) {
    in.sampler = std::min<unsigned>(in.sampler + index, b.launch.samplers.size());
    in.sampler_index_mode = 0;
  }
  for_each_sampler(b, flow, in, [&](unsigned sampler) {
    isa::FetchInstruction chosen = in;
    chosen.sampler = sampler;
    lower_texture_fetch(b, chosen);
  });
}

/// Pixels that only complete a quad write no memory, and under VALID_PIXEL_MODE nor do killed ones.
void for_valid_pixels(PlanBuilder& b, Flow& flow, bool valid_pixel_mode,
                      const std::function<void()>& body) {
  const std::optional<Row> invalid = valid_pixel_mode && b.has_kills ? b.killed : b.is_helper;
  if (!invalid) return body();
  flow.only_where([&] { return b.compute(Op::SETE_INT, {*invalid, b.literal(0)}); }, body);
}

} // namespace

std::array<Row, 2> lower_lds(PlanBuilder& b, const isa::AluInstruction& in,
                             const std::array<Row, 3>& sources, std::uint16_t space) {
  using Info = isa::LdsOpInfo;
  const Info& op = info(in.lds_op);
  const auto [address, data, extra] = sources;
  const auto perform = [&](isa::Update update, Row index, unsigned dwords_on, Row value) -> Row {
    const Access access{
        .offset = dwords_on * 4, .space = space, .element_bytes = op.bytes, .coherent = true};
    if (update == isa::Update::none) return b.load(access, index)[0];
    if (update != isa::Update::store)
      return b.atomic(access, index, meaning_of(update), value,
                      op.has(Info::paired) ? value : sources[2]);
    b.store(access, index, {&value, 1});
    return {};
  };

  std::array<Row, 2> results{};
  if (op.has(Info::two_addresses)) {
    results[0] = perform(isa::Update::none, address, 0, data);
    results[1] = perform(op.update, data, 0, extra);
    return results;
  }
  results[0] = perform(op.update, address, 0, data);
  if (op.has(Info::extends_sign))
    results[0] = b.compute(Op::BFE_INT, {results[0], b.literal(0), b.literal(8 * op.bytes)});
  if (op.has(Info::paired))
    results[1] =
        perform(op.update, address, in.lds_offset * (op.has(Info::stride_64) ? 64 : 1), extra);
  return results;
}

void lower_fetch(PlanBuilder& b, Flow& flow, const isa::CfInstruction& cf,
                 const isa::FetchInstruction& in) {
  b.at = in;
  b.mark(in);
  if (in.endian_swap != 0) b.refuse("a fetch that swaps bytes is not supported");
  if (in.op == FetchOp::MEM_GDS)
    for_valid_pixels(b, flow, cf.valid_pixel_mode, [&] { lower_gds(b, flow, in); });
  else if (info(in.op).kind == isa::FetchClass::memory)
    lower_memory_read(b, in, read(b, source_of(in), unsigned(in.source_swizzle[0])));
  else
    for_each_surface(b, flow, in.resource_index_mode, {Space::resource, in.resource},
                     [&](unsigned resource) { lower_surface_fetch(b, flow, in, resource); });
  b.commit();
}

void lower_export(PlanBuilder& b, Flow& flow, const isa::CfInstruction& cf) {
  const isa::Export& out = cf.output;
  const auto write_rat = [&] {
    for_each_surface(b, flow, out.rat_index_mode, {Space::rat, out.rat},
                     [&](unsigned rat) { lower_rat(b, cf, rat); });
  };
  if (info(cf.op).kind == isa::CfClass::pixel)
    lower_pixel_export(b, out);
  else if (info(cf.op).kind == isa::CfClass::rat)
    for_valid_pixels(b, flow, cf.valid_pixel_mode, write_rat);
  else if (cf.op == isa::CfOp::MEM_SCRATCH)
    lower_memory_export(b, cf);
  else
    for_valid_pixels(b, flow, cf.valid_pixel_mode, [&] { lower_memory_export(b, cf); });
  b.commit();
}

} // namespace taiga::device
