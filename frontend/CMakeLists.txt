# Clang and LLVM are linked statically: loading their shared libraries takes longer than a small
# build does.
execute_process(
  COMMAND ${llvm_config} --link-static --libfiles
    passes linker irreader bitwriter coverage option frontendopenmp frontendhlsl frontenddriver
    windowsdriver
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
list(TRANSFORM clang_libraries REPLACE ".+" "${CLANG_ARCHIVES}/libclang\\0.a"
  OUTPUT_VARIABLE clang_archives)

add_library(taiga_static_llvm INTERFACE)
target_link_libraries(taiga_static_llvm INTERFACE ${clang_archives} ${llvm_archives} ZLIB::ZLIB ${ZSTD})
target_link_options(taiga_static_llvm INTERFACE -no-pie -Wl,--gc-sections -Wl,--as-needed)

# The front end's own share of a build's time is small, and LLVM's headers are slow to optimise.
function(uses_llvm target)
  target_include_directories(${target} SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
  target_compile_options(${target} PRIVATE -O1)
  target_compile_definitions(${target} PRIVATE NDEBUG)
endfunction()

# The built-in library goes through this pass when it is built, and programs when they are.
taiga_library(taiga_define_behavior SOURCES define_behavior.cpp USES taiga_static_llvm)
uses_llvm(taiga_define_behavior)

taiga_library(taiga_frontend
  SOURCES
    bind_launch.cpp builder.cpp debug_types.cpp describe_source.cpp
    emit_arithmetic.cpp emit_calls.cpp emit_il.cpp emit_memory.cpp
    errors.cpp expand_operations.cpp find_kernels.cpp frontend.cpp il_calls.cpp inline_calls.cpp
    integers.cpp link_builtins.cpp lower_counters.cpp lower_printf.cpp mark_variables.cpp
    optimize.cpp pin_lock_loops.cpp plan_memory.cpp probe_accesses.cpp probe_floats.cpp
    promote_in_long_functions.cpp shield_builtins.cpp split_components.cpp structurize.cpp
    parser/adjust_functions.cpp parser/builtin_names.cpp parser/command_line.cpp
    parser/dependencies.cpp parser/parse.cpp parser/scalar_casts.cpp parser/unwrap_kernels.cpp
  USES taiga_define_behavior taiga_il taiga_support taiga_static_llvm)
uses_llvm(taiga_frontend)

add_executable(taiga-split-library split_library.cpp)
target_link_libraries(taiga-split-library PRIVATE taiga_define_behavior fmt::fmt)
set_target_properties(taiga-split-library PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
uses_llvm(taiga-split-library)

add_subdirectory(builtins)

taiga_tests(frontend_test
  SOURCES frontend_test.cpp passes_test.cpp testing/run_pass.cpp USES taiga_frontend)
if(BUILD_TESTING)
  add_dependencies(frontend_test taiga_builtins)
  set_source_files_properties(testing/run_pass.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${LLVM_INCLUDE_DIR}" COMPILE_DEFINITIONS NDEBUG)

  taiga_tests(frontend_results_test SOURCES fma_test.cpp language_test.cpp results_test.cpp
    USES OpenCL::OpenCL fmt::fmt)
  target_compile_definitions(frontend_results_test PRIVATE
    CL_TARGET_OPENCL_VERSION=110 TAIGA_LIBRARY="$<TARGET_FILE:taiga_icd>")
  add_dependencies(frontend_results_test taiga_icd)
endif()
