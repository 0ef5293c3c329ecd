#pragma once

#include "device/plan/plan.h"
#include "isa/chip.h"

#include <bitset>
#include <map>

namespace taiga::device {

SurfaceShape shape_of(isa::Abi abi, const isa::Chip& chip, const Launch& launch, Space space);

using Quad = std::array<Row, 4>;

/// What SET_MODE sets for one precision.
struct PrecisionMode {
  Rounding rounding = Rounding::nearest;
  bool keeps_inputs = false;
  bool keeps_results = false;
};

/// Appends steps to a plan, one machine instruction or bundle at a time. Each reads what it
/// needs, computes into temporaries, and assigns; the assignments take effect together in commit().
class PlanBuilder {
public:
  PlanBuilder(const isa::Kernel& kernel, const isa::Code& code, const isa::Chip& chip,
              const Launch& launch, Lowering lowering);

  const isa::Kernel& kernel;
  const isa::Chip& chip;
  const Launch& launch;
  Plan plan;
  std::uint32_t scope = 0; ///< Index into Plan::scopes of the stack's top.
  std::optional<Error> error;
  isa::Provenance at; ///< The instruction being lowered.
  PrecisionMode f32_mode, f64_mode;

  void refuse(std::string_view why);
  void reset_modes();
  /// In a faithful plan, says that a control-flow instruction, or a part of its clause, starts.
  void mark(const isa::CfInstruction& cf);
  void mark(const isa::Bundle& bundle);
  void mark(const isa::FetchInstruction& fetch);
  /// Fills Plan::homes, once all is lowered.
  void list_homes();

  Row constant(Constant value);
  Row literal(std::uint32_t bits) { return constant({Constant::literal, 0, bits}); }
  Row float_literal(float value);

  /// A row of its own. What a persistent one holds outlasts changes of the active mask.
  Row new_row(bool persistent);
  Row lane_value(LaneValue which);
  Row wave_value(WaveValue which);
  Row lane() const { return lane_; }
  Row lane_bytes() const { return lane_bytes_; }

  /// Results are temporaries, which last until the end of the next instruction.
  Row compute(Op op, std::initializer_list<Row> in) { return compute_rows(op, in)[0]; }
  std::array<Row, 2> compute_rows(Op op, std::span<const Row> in);

  std::uint16_t space(Space which);
  Quad load(Access access, Row index);
  void store(Access access, Row index, std::span<const Row> values);
  Row atomic(Access access, Row index, Op op, Row b, Row c);
  Step& control(StepKind kind);

  /// With an `index`, the register that many further on.
  Row read_register(unsigned gpr, unsigned channel, std::optional<Row> index = {});
  void write_register(unsigned gpr, unsigned channel, Row value, std::optional<Row> index = {});
  /// The register of the lane with the number `(own & keep) | set`, even if that one is idle. Only
  /// for the source of a fetch that reads quads.
  Row read_neighbour(unsigned gpr, unsigned channel, unsigned keep, unsigned set);
  /// The index of an operand that is relative to the loop counter.
  std::optional<Row> by_loop_index(bool relative);
  /// The control-flow index that an index mode other than 0 names.
  Row index_of_mode(unsigned mode);
  Row read_scratch(unsigned element, unsigned channel, std::optional<Row> index);
  void write_scratch(unsigned element, unsigned channel, Row value, std::optional<Row> index);
  void assign(Row to, Row value);
  void store_on_commit(Access access, Row index, Row value);

  /// Ends the instruction. `results` are updated to where their values have come to lie.
  void commit(std::span<Row> results = {});

  /// The last value that a RAT returned to each lane, and the slot that it was for.
  Quad returned_value{};
  Row returned_slot = 0;
  std::array<Row, 2> texel_offset{}; ///< From SET_TEXTURE_OFFSETS.
  std::optional<Row> killed;    ///< In pixel mode: not zero where a KILL has dropped the pixel.
  std::optional<Row> is_helper; ///< Not zero in a pixel that only completes a quad.
  bool has_kills = false;
  std::array<Row, 2> cf_index{};
  std::optional<Row> loop_index; ///< AL, inside a LOOP_START.

private:
  struct Assignment {
    Row to, value;
  };
  struct Store {
    Access access;
    Row index, value;
  };
  /// Where an element of an array that is indexed somewhere lies in private memory.
  struct PrivateAddress {
    Access access;
    Row index;
  };

  void scan(const isa::Code& code);
  bool is_in_memory(unsigned gpr, unsigned channel) const;
  void append_marker(const Instruction& instruction);
  Step& append(StepKind kind, std::span<const Row> in, unsigned outputs);
  Step& append_access(StepKind kind, Access access, Row index, std::span<const Row> values,
                      unsigned outputs);
  Row temporary();
  Row named_row(unsigned key, bool persistent);
  void flush(std::span<Row> value);
  PrivateAddress register_address(unsigned gpr, unsigned channel, std::optional<Row> index);
  PrivateAddress scratch_address(unsigned element, unsigned channel, std::optional<Row> index);
  PrivateAddress private_address(unsigned row, std::optional<Row> index);
  bool redirect(Assignment assignment, std::span<Row> results);

  std::map<Constant, Row> constants_;
  std::map<unsigned, Row> named_rows_;
  std::vector<bool> persistent_;
  /// For each row, the value of `epoch_` when it was last known to hold no float denormal.
  std::vector<std::uint32_t> flushed_;
  std::uint32_t epoch_ = 1;
  std::array<std::vector<Row>, 2> temporaries_; ///< For this instruction and the one before.
  std::size_t temporaries_used_ = 0;
  std::size_t first_step_ = 0;
  std::vector<Assignment> assignments_;
  std::vector<Store> stores_;
  std::uint32_t current_cf_ = 0; ///< Index into Plan::instructions.
  unsigned registers_ = 0;
  unsigned indexed_channels_ = 0;
  std::bitset<isa::register_count> read_by_quads_;
  std::vector<bool> indexed_scratch_;
  Row lane_, lane_bytes_;
};

} // namespace taiga::device
