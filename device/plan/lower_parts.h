#pragma once

#include "device/plan/plan_builder.h"

// What the files that lower machine code call in one another.
namespace taiga::device {

/// Keeps the rows of state that lasts for an ALU clause, so that every clause uses the same ones.
struct ClauseRows {
  explicit ClauseRows(PlanBuilder& b)
      : predicate(b.new_row(false)), condition(b.new_row(false)), ar(b.new_row(false)) {}

  Row predicate, condition, ar;
  std::vector<Row> queue;
};

/// Branches and loops within the lowering of one instruction. No temporary crosses their edges.
class Flow {
public:
  /// For the lanes in which `test` gives something other than zero.
  virtual void only_where(const std::function<Row()>& test, const std::function<void()>& body) = 0;
  /// Until `body` gives zero. Other wavefronts have their turns meanwhile.
  virtual void repeat_while(const std::function<Row()>& body) = 0;

protected:
  ~Flow() = default;
};

/// Gives the row that is zero in the lanes which the clause turns off, if it turns any off.
std::optional<Row> lower_alu_clause(PlanBuilder& b, ClauseRows& rows, const isa::CfInstruction& cf);

/// Gives the values that enter queues A and B.
std::array<Row, 2> lower_lds(PlanBuilder& b, const isa::AluInstruction& in,
                             const std::array<Row, 3>& sources, std::uint16_t space = lds_space);
void lower_fetch(PlanBuilder& b, Flow& flow, const isa::CfInstruction& cf,
                 const isa::FetchInstruction& in);
void lower_export(PlanBuilder& b, Flow& flow, const isa::CfInstruction& cf);

void lower_wave_sync(PlanBuilder& b, Flow& flow, const isa::WaveSync& sync);
/// Has the first active lane alone get two values, and gives them to every active lane.
std::array<Row, 2> broadcast(PlanBuilder& b, Flow& flow,
                             const std::function<std::array<Row, 2>()>& get);
/// For one lane: adds to the ordered count when earlier wavefronts have, and gives what it was.
Row allocate_in_order(PlanBuilder& b, Flow& flow, const std::function<Row()>& count);
/// At the end of a wavefront, so that later ones need not wait for one that allocates nothing.
void give_up_turn(PlanBuilder& b, Flow& flow);

/// Part 0 is P0, part 1 is P1 - P0, and part 2 is P2 - P0.
Row parameter_part(PlanBuilder& b, const isa::AluSource& parameter, unsigned channel,
                   unsigned part);
Row interpolate(PlanBuilder& b, const isa::AluSource& parameter, unsigned channel, Row i, Row j);
/// GET_GRADIENTS_H, GET_GRADIENTS_V and GET_COMP_TEX_LOD.
Quad differentiate(PlanBuilder& b, std::uint16_t space, const isa::FetchInstruction& in);
/// Finds the pixels that only complete a quad.
void mark_helpers(PlanBuilder& b);

/// Elements that the format lacks read as 0, 0, 0 and 1.
Quad load_element(PlanBuilder& b, Access access, Row index, const isa::Format& format,
                  unsigned wanted = 4);
/// The same, from the dwords that hold the element.
Quad unpack_element(PlanBuilder& b, const Quad& dwords, const isa::Format& format,
                    unsigned wanted = 4);
void store_element(PlanBuilder& b, Access access, Row index, const Quad& value, unsigned mask);

/// What a selector takes from a value that was read in `format`.
Row selected(PlanBuilder& b, const Quad& value, isa::Select select, const isa::Format& format);
Quad swizzled(PlanBuilder& b, const Quad& value, const isa::Swizzle& swizzle,
              const isa::Format& format);

/// The coordinates that a surface takes, without the layer.
unsigned filtered_axes_of(SurfaceKind kind);

/// The address of a texel at integer coordinates, or one that is outside every space.
Row texel_address(PlanBuilder& b, std::uint16_t space, const Quad& position);

/// The texture instructions. A gather applies the surface's swizzle, and the others do not.
Quad sample(PlanBuilder& b, std::uint16_t space, const isa::FetchInstruction& in,
            const Quad& coordinates);

/// The column or row of each lane in pixel mode.
Row pixel_position(PlanBuilder& b, unsigned axis);

} // namespace taiga::device
