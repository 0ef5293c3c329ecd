cmake_minimum_required(VERSION 3.25)
project(Taiga VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "A Radeon HD 5870 in software")

include(CTest)
include(cmake/Conventions.cmake)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(support)
add_subdirectory(il)
add_subdirectory(isa)
add_subdirectory(frontend)
add_subdirectory(backend)
add_subdirectory(compiler)
add_subdirectory(device)
add_subdirectory(icd)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(benchmarks)
add_subdirectory(conformance)

include(cmake/Packaging.cmake)
