#include "device/plan/lower_parts.h"
#include "isa/rules.h"

#include <algorithm>
#include <deque>

namespace taiga::device {
namespace {

using isa::AluInstruction;
using isa::AluOp;
using isa::AluType;
namespace sel = isa::sel;
using Pair = std::array<Row, 2>;

bool has_result(const isa::AluOpInfo& op) {
  return op.sources != 0 || op.has(isa::AluOpInfo::sets_predicate);
}

class ClauseLowering {
public:
  ClauseLowering(PlanBuilder& b, ClauseRows& rows, const isa::CfInstruction& cf)
      : b_(b), rows_(rows), cf_(cf), zero_(b.literal(0)) {
    previous_.fill(zero_);
  }

  std::optional<Row> run() {
    for (const isa::Bundle& bundle : cf_.bundles)
      lower_bundle(bundle);
    b_.reset_modes();
    return has_condition_ ? std::optional(rows_.condition) : std::nullopt;
  }

private:
  Row compute(Op op, std::initializer_list<Row> in) { return b_.compute(op, in); }
  Pair compute64(Op op, std::initializer_list<Row> in) { return b_.compute_rows(op, in); }

  /// Shared registers belong to a SIMD, so they are memory: a row for each register and channel.
  std::pair<Access, Row> shared_register(const AluInstruction& in, unsigned gpr, unsigned channel) {
    Row number = b_.literal(gpr);
    if (in.index_mode == isa::IndexMode::shared_plus_ar)
      number = compute(Op::AND_INT, {compute(Op::ADD_INT, {number, rows_.ar}), b_.literal(127)});
    const Row simd = b_.wave_value(WaveValue::simd);
    number = compute(Op::MULADD_UINT24, {simd, b_.literal(isa::register_count), number});
    const Row first = compute(Op::MULLO_UINT, {number, b_.literal(4 * row_bytes)});
    return {{.offset = channel * row_bytes,
             .space = b_.space({Space::shared_registers}),
             .coherent = true},
            compute(Op::ADD_INT, {first, b_.lane_bytes()})};
  }

  std::optional<Row> register_index(const AluInstruction& in, bool relative) {
    if (relative && in.index_mode == isa::IndexMode::ar) return rows_.ar;
    return b_.by_loop_index(relative);
  }

  Row read_register(const AluInstruction& in, unsigned gpr, unsigned channel, bool relative) {
    if (!relative || in.index_mode < isa::IndexMode::shared)
      return b_.read_register(gpr, channel, register_index(in, relative));
    const auto [access, index] = shared_register(in, gpr, channel);
    return b_.load(access, index)[0];
  }

  Row kcache(isa::KcacheEntry entry, unsigned channel) {
    const isa::KcacheSet& set = cf_.kcache[entry.set];
    if (set.mode == isa::KcacheMode::lock_loop_index)
      b_.refuse("a kcache set that follows the loop counter is not supported");
    const auto in_buffer = [&](unsigned buffer) {
      return b_.constant(
          {Constant::kcache, std::uint16_t(buffer), (set.line * 16U + entry.entry) * 4 + channel});
    };
    if (set.index_mode == 0 || b_.error) return in_buffer(set.buffer);
    Row value = zero_;
    for (unsigned buffer = set.buffer; buffer < b_.launch.constant_buffers.size(); ++buffer) {
      const Row distance =
          compute(Op::XOR_INT, {b_.index_of_mode(set.index_mode), b_.literal(buffer - set.buffer)});
      value = compute(Op::CNDE_INT, {distance, in_buffer(buffer), value});
    }
    return value;
  }

  /// The first literal holds a dword address for lane 0, and a stride for the lanes.
  Row direct_lds(std::uint32_t word) {
    const Row index = compute(
        Op::MULADD_UINT24, {b_.lane(), b_.literal(word >> 13 & 0x7F), b_.literal(word & 0x1FFF)});
    return b_.load({.space = lds_space, .shift = 2, .coherent = true}, index)[0];
  }

  Row special(const isa::AluSource& source) {
    switch (source.sel) {
    case sel::lds_direct_a:
    case sel::lds_direct_b: return direct_lds(bundle_->literals[source.sel - sel::lds_direct_a]);
    case sel::mask_high: return b_.wave_value(WaveValue::mask_high);
    case sel::mask_low: return b_.wave_value(WaveValue::mask_low);
    case sel::hardware_wave_id:
      return compute(Op::MULADD_UINT24, {b_.wave_value(WaveValue::hardware_group),
                                         b_.constant({Constant::waves_in_group}),
                                         b_.wave_value(WaveValue::wave_in_group)});
    case sel::simd_id: return b_.wave_value(WaveValue::simd);
    case sel::hardware_group_id: return b_.wave_value(WaveValue::hardware_group);
    case sel::wave_in_group: return b_.wave_value(WaveValue::wave_in_group);
    case sel::waves_in_group: return b_.constant({Constant::waves_in_group});
    case sel::loop_index: return b_.loop_index.value_or(zero_);
    case sel::double_one_high: return b_.literal(0x3FF00000);
    case sel::double_half_high: return b_.literal(0x3FE00000);
    case sel::float_one: return b_.float_literal(1);
    case sel::int_one: return b_.literal(1);
    case sel::int_minus_one: return b_.literal(UINT32_MAX);
    case sel::float_half: return b_.float_literal(0.5);
    case sel::literal: return b_.literal(bundle_->literals[source.channel]);
    case sel::previous_vector: return previous_[source.channel];
    case sel::previous_scalar: return previous_[isa::trans_unit];
    default: return zero_;
    }
  }

  Row plain_source(const AluInstruction& in, unsigned index) {
    const isa::AluSource& source = in.sources[index];
    if (isa::is_register(source.sel))
      return read_register(in, source.sel, source.channel, source.relative);
    if (const auto entry = isa::kcache_entry(source.sel)) return kcache(*entry, source.channel);
    if (!isa::reads_lds_queue(source.sel)) return special(source);
    pops_ |= source.sel >= sel::lds_pop_a;
    return queue_.empty() ? zero_ : queue_.front()[(source.sel - sel::lds_queue_a) % 2];
  }

  Row source(const AluInstruction& in, unsigned index, bool with_negation = true) {
    Row row = plain_source(in, index);
    const bool absolute = in.sources[index].absolute;
    const bool negate = in.sources[index].negate && with_negation;
    if (const auto bits = b_.plan.literal(row))
      return b_.literal((absolute ? *bits & INT32_MAX : *bits) ^ (negate ? 1U << 31 : 0));
    if (absolute) row = compute(Op::ABSOLUTE, {row});
    return negate ? compute(Op::NEGATE, {row}) : row;
  }

  /// Halves are low first here, and high first in the instruction.
  Pair double_source(const AluInstruction& high, unsigned high_index, const AluInstruction& low,
                     unsigned low_index) {
    Pair value{plain_source(low, low_index), plain_source(high, high_index)};
    if (high.sources[high_index].absolute) value = b_.compute_rows(Op::ABSOLUTE_64, value);
    if (high.sources[high_index].negate) value = b_.compute_rows(Op::NEGATE_64, value);
    return value;
  }

  static float scale_of(const AluInstruction& in) {
    return std::array{1.0F, 2.0F, 4.0F, 0.5F}[unsigned(in.scale)];
  }

  Row modified(const AluInstruction& in, Row value) {
    if (info(in.op).result_type == AluType::bits) return value;
    if (scale_of(in) != 1) value = compute(Op::MUL_IEEE, {value, b_.float_literal(scale_of(in))});
    return in.clamp ? compute(Op::SATURATE, {value}) : value;
  }

  Pair modified(const AluInstruction& in, Pair value) {
    const Row scale = b_.literal(std::bit_cast<std::uint64_t>(double(scale_of(in))) >> 32);
    if (scale_of(in) != 1) value = compute64(Op::MUL_64, {value[0], value[1], zero_, scale});
    return in.clamp ? b_.compute_rows(Op::SATURATE_64, value) : value;
  }

  void set_predicate(const AluInstruction& in, Row test) {
    if (in.update_predicate) b_.assign(rows_.predicate, predicated(in, test, rows_.predicate));
    if (in.update_exec_mask || cf_.op == isa::CfOp::ALU_BREAK ||
        cf_.op == isa::CfOp::ALU_CONTINUE) {
      Row passed = predicated(in, test, b_.literal(UINT32_MAX));
      if (has_condition_) passed = compute(Op::AND_INT, {passed, rows_.condition});
      b_.assign(rows_.condition, passed);
      sets_condition_ = true;
    }
  }

  /// Applies what a PRED_SET or a KILL does besides, and gives the value that it writes.
  Row with_effects(const AluInstruction& in, Row computed) {
    const isa::AluOpInfo& op = info(in.op);
    if (op.has(isa::AluOpInfo::counts_predicate)) {
      set_predicate(in, compute(Op::SETE_DX10, {computed, zero_}));
    } else if (op.has(isa::AluOpInfo::sets_predicate)) {
      set_predicate(in, computed);
      return compute(Op::CNDE_INT, {computed, b_.float_literal(1), zero_});
    } else if (op.has(isa::AluOpInfo::kills)) {
      kills_ = compute(Op::OR_INT, {kills_, predicated(in, computed, zero_)});
      if (b_.killed) b_.assign(*b_.killed, compute(Op::OR_INT, {*b_.killed, kills_}));
      return compute(Op::AND_INT, {computed, b_.float_literal(1)});
    }
    return computed;
  }

  Row predicated(const AluInstruction& in, Row value, Row otherwise) {
    if (in.predicate < isa::PredicateSelect::when_clear) return value;
    if (in.predicate == isa::PredicateSelect::when_set) std::swap(value, otherwise);
    return compute(Op::CNDE_INT, {rows_.predicate, value, otherwise});
  }

  void lower_double(const AluInstruction& first) {
    const isa::AluOpInfo& op = info(first.op);
    const Op meaning = to_op(first.op);
    Row* const result = &results_[first.unit];
    if (op.slots == 1) {
      *result = modified(first, b_.compute_rows(meaning, double_source(first, 0, first, 1)))[1];
      return;
    }
    const AluInstruction& low =
        *units_[first.unit + (first.op == AluOp::FREXP_64 ? 1 : op.slots - 1)];
    const Signature& shape = signature(meaning);
    std::vector<Row> in;
    for (unsigned i = 0; i < shape.arity; ++i) {
      if (shape.parameters[i] != AluType::f64) {
        in.push_back(source(first, i));
        continue;
      }
      const Pair value = double_source(first, i, low, i);
      in.insert(in.end(), value.begin(), value.end());
    }
    Pair value = b_.compute_rows(meaning, in);
    if (op.has(isa::AluOpInfo::sets_predicate)) {
      set_predicate(first, value[0]);
      value.fill(compute(Op::NOT_INT, {value[0]}));
    } else if (shape.result == AluType::f64) {
      value = modified(first, value);
    } else {
      value = {modified(first, value[0]), shape.result == AluType::bits ? value[0] : zero_};
    }
    for (unsigned i = 0; i < op.slots; ++i)
      result[i] = value[i % 2];
    if (first.op != AluOp::FREXP_64) return;
    result[0] = zero_;
    result[1] = b_.compute_rows(Op::FREXP_64_EXPONENT, in)[0];
  }

  void lower_reduction(const AluInstruction& first) {
    if (first.op == AluOp::CUBE) {
      // The first operands are z, z, x and y.
      const std::array direction{source(*units_[2], 0), source(*units_[3], 0), source(first, 0)};
      constexpr Op parts[] = {Op::CUBE_T, Op::CUBE_S, Op::CUBE_AXIS, Op::CUBE_FACE};
      for (unsigned i = 0; i < 4; ++i) {
        const Row value = b_.compute_rows(parts[i], direction)[0];
        results_[i] = parts[i] == Op::CUBE_FACE ? value : modified(first, value);
      }
      return;
    }
    if (first.op == AluOp::FLT_TO_UINT4) {
      Row packed = zero_;
      for (unsigned i = 0; i < 4; ++i)
        packed = compute(Op::BYTE_ALIGN_INT, {compute(Op::FLT_TO_UINT, {source(*units_[i], 0)}),
                                              packed, b_.literal(1)});
      std::fill_n(results_.begin(), 4, packed);
      return;
    }
    const bool ieee = first.op == AluOp::DOT4_IEEE;
    Row total = source(*units_[3], 0);
    if (first.op != AluOp::MAX4)
      total = compute(ieee ? Op::MUL_IEEE : Op::MUL, {total, source(*units_[3], 1)});
    for (int unit = 2; unit >= 0; --unit) {
      const Row a = source(*units_[unit], 0);
      total = first.op == AluOp::MAX4
                  ? compute(Op::MAX, {a, total})
                  : compute(ieee ? Op::DOT_IEEE : Op::DOT, {a, source(*units_[unit], 1), total});
    }
    std::fill_n(results_.begin(), 4, modified(first, total));
  }

  /// Each pair of slots works out one channel, from j in the first and i in the second.
  void lower_interpolation(const AluInstruction& first) {
    const unsigned slots = info(first.op).slots;
    const unsigned lowest = first.op == AluOp::INTERP_XY || first.op == AluOp::INTERP_X ? 0 : 2;
    for (unsigned pair = first.unit; pair < first.unit + slots; pair += 2) {
      const AluInstruction& in = *units_[pair];
      const unsigned channel = pair == lowest || slots == 2 ? lowest : lowest + 1;
      const Row value =
          interpolate(b_, in.sources[1], channel, source(*units_[pair + 1], 0), source(in, 0));
      for (unsigned unit = first.unit; unit < first.unit + slots; ++unit)
        if (slots == 2 || unit % 2 == channel % 2) results_[unit] = modified(*units_[unit], value);
    }
  }

  void lower_group(const AluInstruction& first) {
    const isa::AluOpInfo& op = info(first.op);
    const unsigned start = first.unit / op.slots * op.slots;
    for (unsigned unit = start; op.slots > 1 && unit < start + op.slots; ++unit)
      if (unit >= isa::trans_unit || units_[unit] == nullptr || units_[unit]->op != first.op)
        return b_.refuse("an opcode lacks the other slots that it needs");
    if (first.unit != start) return;
    if (op.has(isa::AluOpInfo::needs_fp64))
      lower_double(first);
    else if (op.has(isa::AluOpInfo::interpolates))
      lower_interpolation(first);
    else
      lower_reduction(first);
  }

  void lower_lds_op(const AluInstruction& in) {
    if (info(in.lds_op).has(isa::LdsOpInfo::gds_only))
      return b_.refuse("only the GDS has this operation");
    std::array<Row, 3> sources{zero_, zero_, zero_};
    for (unsigned i = 0; i < in.source_count(); ++i)
      sources[i] = plain_source(in, i);
    const Row nowhere = b_.literal(1U << 31);
    sources[0] = predicated(in, sources[0], nowhere);
    if (info(in.lds_op).has(isa::LdsOpInfo::two_addresses))
      sources[1] = predicated(in, sources[1], nowhere);
    const Pair values = lower_lds(b_, in, sources);
    if (info(in.lds_op).results == 0) return;
    Pair& entry = arriving_.emplace_back(Pair{zero_, zero_});
    for (unsigned i = 0; i < info(in.lds_op).results; ++i) {
      if (queue_rows_used_ == rows_.queue.size()) rows_.queue.push_back(b_.new_row(false));
      entry[i] = rows_.queue[queue_rows_used_++];
      b_.assign(entry[i], values[i]);
    }
  }

  Row lower_single(const AluInstruction& in) {
    const isa::AluOpInfo& op = info(in.op);
    if (in.op == AluOp::PRED_SET_CLR) return b_.float_literal(std::numeric_limits<float>::max());
    if (op.has(isa::AluOpInfo::interpolates))
      return parameter_part(b_, in.sources[0], in.sources[0].channel,
                            op.code - info(AluOp::INTERP_LOAD_P0).code);
    if (in.op == AluOp::ADD && in.sources[0].negate != in.sources[1].negate) {
      const unsigned negated = in.sources[0].negate ? 0 : 1;
      return compute(Op::SUBTRACT, {source(in, 1 - negated), source(in, negated, false)});
    }
    std::vector<Row> sources;
    for (unsigned i = 0; i < op.sources; ++i)
      sources.push_back(source(in, i));
    if (in.op == AluOp::FLT_TO_INT_FLOOR) sources.push_back(Row{sources[0]});
    if (in.op == AluOp::MBCNT_32HI_INT || in.op == AluOp::MBCNT_32LO_ACCUM_PREV_INT)
      sources.push_back(b_.lane());
    if (op.has(isa::AluOpInfo::chained)) {
      const bool adjacent =
          op.source_type == AluType::bits || in.op == AluOp::DOT || in.op == AluOp::DOT_IEEE;
      const unsigned other = in.unit + (adjacent ? 1 : 2);
      sources.push_back(other < isa::trans_unit ? results_[other] : zero_);
    }
    const bool truncates = in.op == AluOp::FLT_TO_INT && in.unit == isa::trans_unit;
    return b_.compute_rows(truncates ? Op::TRUNCATE_TO_INT : to_op(in.op), sources)[0];
  }

  void lower_instruction(const AluInstruction& in) {
    const isa::AluOpInfo& op = info(in.op);
    b_.at = in;
    if (op.has(isa::AluOpInfo::needs_fp64) && !b_.chip.has_fp64)
      return b_.refuse(b_.chip.name + " has neither doubles nor FMA");
    if (op.has(isa::AluOpInfo::interpolates) && !b_.kernel.pixel_mode)
      return b_.refuse("only a pixel kernel can interpolate");
    if (op.slots > 1 || op.source_type == AluType::f64) return lower_group(in);
    if (in.op == AluOp::LDS_IDX_OP) return lower_lds_op(in);
    if (in.op == AluOp::SET_CF_IDX0 || in.op == AluOp::SET_CF_IDX1)
      return b_.assign(b_.cf_index[in.op == AluOp::SET_CF_IDX0 ? 0 : 1],
                       compute(Op::MAX_INT, {rows_.ar, zero_}));
    if (!has_result(op)) return;
    const Row value = lower_single(in);
    if (in.op == AluOp::MOVA_INT) b_.assign(rows_.ar, predicated(in, value, rows_.ar));
    results_[in.unit] = modified(in, with_effects(in, value));
  }

  void write_result(const AluInstruction& in) {
    b_.at = in;
    if (!in.write || in.op == AluOp::MOVA_INT || !has_result(info(in.op))) return;
    Row value = results_[in.unit];
    if (in.predicate >= isa::PredicateSelect::when_clear)
      value = predicated(in, value, read_register(in, in.gpr, in.channel, in.relative));
    if (!in.relative || in.index_mode < isa::IndexMode::shared)
      return b_.write_register(in.gpr, in.channel, value, register_index(in, in.relative));
    const auto [access, index] = shared_register(in, in.gpr, in.channel);
    b_.store_on_commit(access, index, value);
  }

  static PrecisionMode mode_from(std::uint16_t bits) {
    return {Rounding(bits & 3), (bits & 4) != 0, (bits & 8) != 0};
  }

  void lower_bundle(const isa::Bundle& bundle) {
    b_.mark(bundle);
    bundle_ = &bundle;
    units_.fill(nullptr);
    results_.fill(zero_);
    kills_ = zero_;
    bool chained = false;
    const AluInstruction* barrier = nullptr;
    for (const AluInstruction& in : bundle.instructions) {
      units_[in.unit] = &in;
      chained |= info(in.op).has(isa::AluOpInfo::chained);
      if (in.op == AluOp::GROUP_BARRIER) barrier = &in;
      if (in.op != AluOp::SET_MODE) continue;
      b_.f32_mode = mode_from(in.sources[0].sel);
      b_.f64_mode = mode_from(in.sources[1].sel);
    }
    // Chains pass results from w towards x.
    for (unsigned i = 0; i < units_.size(); ++i)
      if (const AluInstruction* in = units_[chained ? units_.size() - 1 - i : i])
        lower_instruction(*in);
    for (const AluInstruction* in : units_)
      if (in != nullptr) write_result(*in);
    b_.commit(results_);
    previous_ = results_;

    has_condition_ = sets_condition_;
    if (std::exchange(pops_, false) && !queue_.empty()) queue_.pop_front();
    queue_.insert(queue_.end(), arriving_.begin(), arriving_.end());
    arriving_.clear();
    if (queue_.empty()) queue_rows_used_ = 0;
    if (barrier == nullptr) return;
    b_.at = *barrier;
    b_.control(StepKind::barrier);
  }

  PlanBuilder& b_;
  ClauseRows& rows_;
  const isa::CfInstruction& cf_;
  const Row zero_;
  const isa::Bundle* bundle_ = nullptr;
  std::array<const AluInstruction*, 5> units_{};
  std::array<Row, 5> results_{}, previous_{};
  std::deque<Pair> queue_;
  std::vector<Pair> arriving_;
  std::size_t queue_rows_used_ = 0;
  Row kills_ = 0; ///< Of the current bundle.
  bool pops_ = false;
  bool has_condition_ = false, sets_condition_ = false;
};

} // namespace

std::optional<Row> lower_alu_clause(PlanBuilder& b, ClauseRows& rows,
                                    const isa::CfInstruction& cf) {
  return ClauseLowering(b, rows, cf).run();
}

} // namespace taiga::device
