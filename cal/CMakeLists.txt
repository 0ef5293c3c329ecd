taiga_library(taiga_cal SOURCES call.cpp image.cpp USES taiga_runtime)

add_library(aticalrt SHARED
  context_entries.cpp counter_entries.cpp extension_entries.cpp resource_entries.cpp runtime.cpp)
add_library(aticalcl SHARED compiler_entries.cpp)
target_link_libraries(aticalrt PRIVATE taiga_cal)
target_link_libraries(aticalcl PRIVATE taiga_assembler taiga_cal)
foreach(library aticalrt aticalcl)
  target_include_directories(${library} INTERFACE include)
  target_link_options(${library} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
endforeach()
file(COPY include/ DESTINATION ${PROJECT_BINARY_DIR}/include/taiga/cal)

taiga_tests(cal_test SOURCES cal_test.cpp pixel_test.cpp USES aticalcl aticalrt taiga_support)
