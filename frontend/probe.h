#pragma once

#include "support/probes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {

inline void probe(llvm::Instruction& before, Probe kind,
                  std::initializer_list<llvm::Value*> operands) {
  llvm::IRBuilder<> ir(&before);
  llvm::Type* word = ir.getInt32Ty();
  llvm::SmallVector<llvm::Value*> words{ir.getInt32(unsigned(kind))};
  for (llvm::Value* operand : operands)
    words.push_back(operand->getType()->isPointerTy() ? ir.CreatePtrToInt(operand, word)
                                                      : ir.CreateZExtOrTrunc(operand, word));
  words.resize(5, ir.getInt32(0));
  ir.CreateCall(before.getModule()->getOrInsertFunction("__il_probe", ir.getVoidTy(), word, word,
                                                        word, word, word),
                words);
}

} // namespace taiga::frontend
