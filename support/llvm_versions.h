#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/Config/llvm-config.h>
#include <memory>
#include <vector>

// All that differs between the interfaces of LLVM and Clang 19 and 22. These are templates, so that
// each user pays only for the headers that it needs. cmake/LlvmVersions.cmake has their files.

namespace clang {
class DeviceKernelAttr;
class OpenCLKernelAttr;
} // namespace clang

namespace llvm {
class APInt;
class Value;
} // namespace llvm

namespace taiga::llvm_versions {

inline constexpr bool is_22 = LLVM_VERSION_MAJOR >= 22;

using KernelAttr = std::conditional_t<is_22, clang::DeviceKernelAttr, clang::OpenCLKernelAttr>;

/// Keeps Clang from loading and storing 3-vectors as 4-vectors.
template <class Compiler> void preserve_3_vectors(Compiler& clang) {
  if constexpr (is_22)
    clang.getLangOpts().PreserveVec3Type = true;
  else
    clang.getCodeGenOpts().PreserveVec3Type = true;
}

/// As the constructors of Clang's diagnostic engine and printer take them.
template <class Options> decltype(auto) diagnostic_options(Options& options) {
  if constexpr (is_22)
    return options;
  else
    return &options;
}

template <class Compiler, class Files, class Printer>
void create_files_and_diagnostics(Compiler& clang, Files files, Printer& printer) {
  if constexpr (is_22) {
    clang.setVirtualFileSystem(std::move(files));
    clang.createDiagnostics(&printer, false);
    clang.createFileManager();
  } else {
    clang.createDiagnostics(&printer, false);
    clang.createFileManager(std::move(files));
  }
}

/// LLVM 19 may describe variables by calls of intrinsics instead.
template <class Module> void use_debug_records(Module& module) {
  if constexpr (!is_22) module.setIsNewDbgInfoFormat(true);
}

template <class Module> void set_triple(Module& module, const char* triple) {
  using Triple = std::remove_cvref_t<decltype(module.getTargetTriple())>;
  module.setTargetTriple(Triple(triple));
}

/// The variable terms of an address and their scales, as GEPOperator::collectOffset takes them.
using OffsetTerms = std::conditional_t<is_22, llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4>,
                                       llvm::MapVector<llvm::Value*, llvm::APInt>>;

/// The place before an instruction, as the functions that split blocks take it.
template <class Instruction> auto split_point(Instruction& instruction) {
  if constexpr (is_22)
    return instruction.getIterator();
  else
    return &instruction;
}

/// Whether a pointer is returned, stored or otherwise escapes, however many uses it has.
template <class Value> bool may_be_captured(const Value* pointer) {
  constexpr unsigned every_use = ~0U;
  if constexpr (is_22)
    return PointerMayBeCaptured(pointer, /*ReturnCaptures=*/true, every_use);
  else
    return PointerMayBeCaptured(pointer, /*ReturnCaptures=*/true, /*StoreCaptures=*/true,
                                every_use);
}

/// A target's costs, as TargetTransformInfo's constructor takes them.
template <class Costs> auto owned_costs(Costs costs) {
  if constexpr (is_22)
    return std::make_unique<const Costs>(std::move(costs));
  else
    return costs;
}

/// The operands of a masked load, store, gather or scatter. LLVM 22 has none for the alignment.
template <class Ref>
std::vector<Ref> masked_operands(std::vector<Ref> before, Ref alignment, std::vector<Ref> after) {
  if (!is_22) before.push_back(alignment);
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

} // namespace taiga::llvm_versions
