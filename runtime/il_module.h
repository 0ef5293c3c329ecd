#pragma once

#include "il/program.h"
#include "isa/code.h"
#include "runtime/capture.h"

#include <map>

namespace taiga::runtime {

/// A hand-written kernel, in IL or assembly, on the device, with the resources bound to its names.
class IlModule {
public:
  enum class Role : std::uint8_t { input, output, constants, uav, global, sampler };

  struct Variable {
    Role role;
    std::uint32_t number = 0;
    bool is_raw = false; ///< Addressed in bytes or whole registers, with no format.
    il::Controls declared;
    std::shared_ptr<Resource> resource;
    device::Sampler sampler;

    /// The constant buffer that says how v# are interpolated, which may well stay unbound.
    bool holds_planes() const;
  };

  static Result<IlModule> load(Card& card, const isa::Program& program);

  const isa::Kernel& kernel() const { return *plain_.kernel; }
  /// By the names of CAL: "i0", "o0", "cb0", "uav0", "s0" and "g[]".
  std::map<std::string, Variable>& variables() { return variables_; }
  Result<Variable*> find(std::string_view name);
  const std::optional<std::array<std::uint32_t, 3>>& fixed_group_size() const {
    return fixed_group_size_;
  }

  Result<> run_grid(const std::array<std::uint32_t, 3>& group_size,
                    const std::array<std::uint32_t, 3>& group_count);
  Result<> run_domain(const device::Domain& domain);

  /// Later launches are experiments, of which no tool hears.
  void hide_from_tools() { is_hidden_ = true; }

private:
  IlModule(Card& card, LoadedKernel kernel) : card_(&card), plain_(std::move(kernel)) {}
  void declare(const il::Instruction& instruction);
  /// A listing may have no declarations but its code.
  void declare_uses(const isa::CfInstruction& cf);
  void declare_uses(const isa::FetchInstruction& fetch);
  void declare_use(Role role, std::uint32_t number, bool is_raw);
  Variable& variable(Role role, std::uint32_t number);
  Result<> run(const device::Launch& shape);
  CapturedLaunch describe(const device::Launch& shape, CaptureWriter& capture) const;
  Result<> run_passes(const device::Launch& shape);
  Result<> run(const LoadedKernel& kernel, device::Launch launch, Pass pass);

  Card* card_;
  LoadedKernel plain_;
  std::optional<LoadedKernel> probed_;
  bool is_hidden_ = false;
  std::map<std::string, Variable> variables_;
  std::optional<std::array<std::uint32_t, 3>> fixed_group_size_;
  std::uint64_t max_group_size_ = 0;
};

} // namespace taiga::runtime
