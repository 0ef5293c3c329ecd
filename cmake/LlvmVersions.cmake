# How the files of LLVM differ by version. support/llvm_versions.h has the differences in its
# interfaces.

set(clang_libraries_19
  CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis ASTMatchers Edit AST Lex Basic
  Support)
set(clang_libraries_22 ${clang_libraries_19} Options AnalysisLifetimeSafety)

set(libclc_target_19 nvptx)
# The only 32-bit target left is r600, without doubles. Taiga defines whatever takes a size_t.
set(libclc_target_22 nvptx64)
