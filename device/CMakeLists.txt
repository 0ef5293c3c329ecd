# The interpreter is built once for each host instruction set; the device chooses at run time.
function(taiga_interpreter host lanes level)
  add_library(taiga_interpreter_${host} OBJECT interpreter.cpp)
  target_compile_definitions(taiga_interpreter_${host} PRIVATE
    TAIGA_HOST=${host} TAIGA_HOST_LANES=${lanes})
  target_compile_options(taiga_interpreter_${host} PRIVATE -march=${level} -Wno-psabi ${ARGN})
  target_sources(taiga_device PRIVATE $<TARGET_OBJECTS:taiga_interpreter_${host}>)
endfunction()

taiga_library(taiga_device USES taiga_isa Threads::Threads SOURCES
  device.cpp dispatch.cpp jit_client.cpp launch.cpp liveness.cpp lower.cpp lower_alu.cpp lower_memory.cpp
  lower_surface.cpp memory.cpp ops.cpp plan_builder.cpp workers.cpp
  timing/memory_system.cpp timing/profile.cpp timing/recorder.cpp timing/simulate.cpp)
taiga_interpreter(baseline 4 x86-64-v2)
taiga_interpreter(avx2 8 x86-64-v3)
taiga_interpreter(avx512 16 x86-64-v4 -mprefer-vector-width=512)
set_target_properties(taiga_interpreter_baseline taiga_interpreter_avx512 PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF)

taiga_library(taiga_check USES taiga_device nlohmann_json::nlohmann_json SOURCES
  check/accesses.cpp check/checker.cpp check/definedness.cpp check/findings.cpp check/reporter.cpp
  check/session.cpp check/suppressions.cpp)
# Optimising the JSON library would take longer than building the rest of the checker.
set_source_files_properties(check/findings.cpp PROPERTIES COMPILE_OPTIONS -O0)
taiga_python_test(Check.Options check/options_test.py)

add_subdirectory(jit)

taiga_tests(device_tests USES taiga_device SOURCES
  device_test.cpp engines_test.cpp llvm_kernels_test.cpp meaning_test.cpp random_program.cpp)
if(BUILD_TESTING)
  add_dependencies(device_tests taiga-jit)
endif()

taiga_tests(timing_test USES taiga_device taiga_backend SOURCES timing/timing_test.cpp)
