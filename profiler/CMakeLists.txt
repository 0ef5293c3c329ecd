taiga_library(taiga_profiler USES taiga_device SOURCES
  analysis.cpp filter.cpp json_reports.cpp profiler.cpp recording.cpp text_reports.cpp)
target_compile_definitions(taiga_profiler PRIVATE TAIGA_VERSION="${PROJECT_VERSION}")
# Optimising the JSON library costs more in every build than it saves in a report.
set_source_files_properties(json_reports.cpp PROPERTIES COMPILE_OPTIONS -O1)
