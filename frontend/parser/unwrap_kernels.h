#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace taiga::frontend {

/// Makes each kernel one function of the SPIR_KERNEL convention, where Clang has made a wrapper for
/// the host and a body for other kernels to call. The tools then see one frame and one set of
/// arguments, and objects have the same form whichever Clang made them.
void unwrap_kernels(llvm::Module& module);

} // namespace taiga::frontend
