#include "backend/liveness.h"
#include "backend/passes.h"

#include <cmath>
#include <map>
#include <set>

namespace taiga::backend {
namespace {

std::vector<double> use_weights(const Function& function) {
  std::vector<double> weights(function.values.size());
  for (const Block& block : function.blocks) {
    const double weight = std::pow(8, block.loop_depth);
    for (const Instr& instr : block.body) {
      for (const Value result : instr.results)
        weights[result] += weight;
      for (const Operand& operand : instr.operands)
        if (operand.is_value()) weights[operand.value()] += weight;
    }
  }
  return weights;
}

/// Sweeps the program, and wherever too much is live evicts what is used least for its length.
std::vector<Value> choose_victims(const Function& function, unsigned budget) {
  const Liveness liveness(function);
  std::vector<double> density = use_weights(function);
  std::vector<std::tuple<std::uint32_t, bool, Value>> events;
  for (Value value = 1; value < density.size(); ++value) {
    double length = 1;
    for (const auto [begin, end] : liveness.ranges[value]) {
      events.emplace_back(begin, true, value);
      events.emplace_back(end, false, value);
      length += end - begin;
    }
    density[value] /= length;
  }
  std::ranges::sort(events);

  std::set<std::pair<double, Value>> live;
  std::vector<bool> evicted(density.size());
  std::vector<Value> victims;
  for (const auto& [position, begins, value] : events) {
    if (!begins)
      live.erase({density[value], value});
    else if (!evicted[value])
      live.emplace(density[value], value);
    if (live.size() <= budget) continue;
    victims.push_back(live.extract(live.begin()).value().second);
    evicted[victims.back()] = true;
  }
  return victims;
}

class Spiller {
public:
  Spiller(Function& function, const std::vector<Value>& victims, unsigned reuse_distance)
      : function_(function), first_element_(function.kernel.scratch_elements),
        reuse_distance_(reuse_distance) {
    for (const Value victim : victims)
      slots_.emplace(victim, slots_.size());
    function.kernel.scratch_elements += (victims.size() + 3) / 4;
  }

  void rewrite(Block& block) {
    struct Held {
      Value value;
      std::size_t since;
    };
    std::map<Value, Held> held;
    std::erase_if(block.undefined, [&](Value value) { return slots_.contains(value); });
    std::size_t position = 0;
    for (Instr& instr : std::exchange(block.body, {})) {
      for (Operand& operand : instr.operands) {
        if (!operand.is_value() || !slots_.contains(operand.value())) continue;
        Held& copy = held[operand.value()];
        if (copy.value == no_value || position - copy.since > reuse_distance_) {
          copy = {function_.new_value(), position};
          block.body.push_back(reload(operand.value(), copy.value, instr.origin));
        }
        operand.bits = copy.value;
      }
      std::vector<Instr> stores;
      for (Value& result : instr.results) {
        if (!slots_.contains(result)) continue;
        const Held& copy = held[result] = {function_.new_value(), position};
        stores.push_back(store(result, copy.value, instr.origin));
        result = copy.value;
      }
      block.body.push_back(std::move(instr));
      block.body.insert(block.body.end(), stores.begin(), stores.end());
      ++position;
    }
  }

private:
  Access access(unsigned slot) const {
    return {.space = Space::scratch,
            .id = static_cast<std::uint32_t>(function_.arrays.size() + slot)};
  }
  std::uint16_t element(unsigned slot) const {
    return static_cast<std::uint16_t>(first_element_ + slot / 4);
  }

  Instr reload(Value victim, Value into, std::uint32_t origin) const {
    const unsigned slot = slots_.at(victim);
    Instr instr{.kind = Kind::fetch,
                .operands = {Operand{}},
                .results = std::vector<Value>(4),
                .origin = origin,
                .access = access(slot),
                .fetch = {.op = isa::FetchOp::RD_SCRATCH,
                          .format = {isa::DataFormat::x32_32_32_32},
                          .uncached = true,
                          .array_base = element(slot)}};
    instr.results[slot % 4] = into;
    return instr;
  }

  Instr store(Value victim, Value from, std::uint32_t origin) const {
    const unsigned slot = slots_.at(victim);
    Instr instr{.kind = Kind::output,
                .operands = std::vector<Operand>(8),
                .origin = origin,
                .access = access(slot),
                .output_op = isa::CfOp::MEM_SCRATCH,
                .output = {.array_base = element(slot)}};
    instr.operands[4 + slot % 4] = Operand::of(from);
    return instr;
  }

  Function& function_;
  std::uint32_t first_element_;
  unsigned reuse_distance_;
  std::map<Value, unsigned> slots_;
};

} // namespace

void spill(Function& function, unsigned budget) {
  const std::vector<Value> victims = choose_victims(function, budget);
  if (victims.empty()) return;
  Spiller spiller(function, victims, budget / 16);
  for (Block& block : function.blocks)
    spiller.rewrite(block);
}

} // namespace taiga::backend
