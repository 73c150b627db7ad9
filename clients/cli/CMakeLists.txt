ktune_room(ktune_cli ktune_capture ktune_formats ktune_kernels ktune_protocol ktune_search
           ktune_worker_client ktune_client_objects ktune_facts
           Boost::program_options Threads::Threads ${CMAKE_DL_LIBS})
ktune_add_folders(ktune_cli capture cluster daemon local parsing report terminal
                  commands/answers commands/daemon commands/files commands/tuning)
ktune_embed(ktune_cli manual_templates manual/ktune.1.in manual/ktune.bash.in)

file(GLOB report_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     report/*.html report/*.css report/*.js)
ktune_embed(ktune_cli report_files ${report_files})

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(ktune_cli PRIVATE KTUNE_PROGRAMS_TO_LIBRARIES="${to_libraries}")

ktune_program(ktune ktune_cli)
add_dependencies(ktune ktune_layer)

add_custom_command(OUTPUT ktune.1 ktune.bash
    COMMAND ktune help --format man > ktune.1
    COMMAND ktune help --format bash > ktune.bash
    DEPENDS ktune)
add_custom_target(ktune_manual ALL DEPENDS ktune.1 ktune.bash)

install(TARGETS ktune)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ktune.1 manual/ktuned.1 manual/ktune-worker.1
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ktune.bash RENAME ktune
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
