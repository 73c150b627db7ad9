include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

ktune_room(ktune_cli ktune_protocol ktune_spec ktune_search ktune_kernels ktune_formats
           Boost::program_options Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
target_sources(ktune_cli PRIVATE ${commands})
ktune_embed(ktune_cli manual_templates manual/ktune.1.in manual/ktune.bash.in)

target_sources(ktune_cli PRIVATE report/page.cpp)
file(GLOB report_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     report/*.html report/*.css report/*.js)
ktune_embed(ktune_cli report_files ${report_files})

ktune_program(ktune ktune_cli)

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
