# The interpreter is built once for each host instruction set; the device chooses at run time.
function(taiga_interpreter host lanes level)
  add_library(taiga_interpreter_${host} OBJECT interpreter/interpreter.cpp)
  target_compile_definitions(taiga_interpreter_${host} PRIVATE
    TAIGA_HOST=${host} TAIGA_HOST_LANES=${lanes})
  target_compile_options(taiga_interpreter_${host} PRIVATE -march=${level} -Wno-psabi ${ARGN})
  target_sources(taiga_device PRIVATE $<TARGET_OBJECTS:taiga_interpreter_${host}>)
endfunction()

taiga_library(taiga_device USES taiga_isa Threads::Threads SOURCES
  binder.cpp device.cpp dispatch.cpp event_source.cpp launch.cpp memory.cpp options.cpp
  perturbation.cpp wavefront.cpp workers.cpp
  jit/client.cpp jit/code_cache.cpp jit/gather_speed.cpp jit/link.cpp
  plan/liveness.cpp plan/lower.cpp plan/lower_alu.cpp plan/lower_memory.cpp plan/lower_pixel.cpp
  plan/lower_surface.cpp plan/lower_sync.cpp plan/ops.cpp plan/plan_builder.cpp)
taiga_interpreter(baseline 4 x86-64-v2)
taiga_interpreter(avx2 8 x86-64-v3)
taiga_interpreter(avx512 16 x86-64-v4 -mprefer-vector-width=512)
set_target_properties(taiga_interpreter_baseline taiga_interpreter_avx512 PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF)

add_subdirectory(jit)

taiga_tests(device_tests USES taiga_assembler taiga_device SOURCES
  device_test.cpp engines_test.cpp llvm_kernels_test.cpp mesa_shaders_test.cpp observer_test.cpp
  opcode_table_test.cpp jit/code_cache_test.cpp jit/shortcuts_test.cpp plan/meaning_test.cpp
  listings_test.cpp testing/random_program.cpp)
if(BUILD_TESTING)
  add_dependencies(device_tests taiga-jit)
  set_source_files_properties(llvm_kernels_test.cpp PROPERTIES
    COMPILE_DEFINITIONS TAIGA_LLVM_DIR="${PROJECT_BINARY_DIR}/llvm")
endif()
