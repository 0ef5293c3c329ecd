taiga_library(taiga_backend
  SOURCES allocate_registers.cpp balance_chains.cpp builder.cpp check_allocation.cpp
    clause_builder.cpp coalesce.cpp compile.cpp constants.cpp constrain_channels.cpp
    construct_ssa.cpp convert_ifs.cpp declarations.cpp dependences.cpp emit.cpp expansions.cpp
    fold.cpp form_vectors.cpp fuse_branches.cpp hoist_invariants.cpp ir.cpp leave_ssa.cpp
    legalize_operands.cpp liveness.cpp lower_memory.cpp merge_accesses.cpp noise.cpp pipeline.cpp
    pressure.cpp print.cpp registers.cpp remove_dead_code.cpp rewriter.cpp schedule.cpp
    shape_branches.cpp simplify.cpp spill.cpp split_addresses.cpp translate.cpp
    translate_arithmetic.cpp translate_geometry.cpp translate_indexed.cpp
    translate_memory.cpp translate_pixel.cpp translate_texture.cpp validate.cpp
  USES taiga_il taiga_isa)

taiga_tests(backend_test
  SOURCES code_quality_test.cpp division_test.cpp opcode_launch_test.cpp opcode_test.cpp
    passes_test.cpp pipeline_test.cpp random_program_test.cpp testing/bench.cpp testing/parse.cpp
  USES taiga_backend taiga_device)
