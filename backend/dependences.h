#pragma once

#include "backend/ir.h"

namespace taiga::backend {

/// One instruction of a block, with what must come after it.
struct Node {
  std::vector<std::uint32_t> after_result; ///< Wait until its results are written.
  std::vector<std::uint32_t> after_issue;  ///< May share its bundle.
  std::uint32_t waiting_for = 0;
  std::uint32_t height = 0; ///< The longest path from here to the end of the block, in bundles.
  bool feeds_fetch = false; ///< Only ALU instructions lie between it and some fetch.
};

std::vector<Node> find_dependences(const std::vector<Instr>& body);

} // namespace taiga::backend
