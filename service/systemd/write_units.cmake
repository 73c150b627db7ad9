# Writes the systemd units below `units_folder`, for programs in `bin_folder`.
foreach(scope system user)
    set(from ${CMAKE_CURRENT_LIST_DIR}/${scope})
    configure_file(${from}/ktuned.service.in ${units_folder}/${scope}/ktuned.service @ONLY)
    configure_file(${from}/ktuned.socket ${units_folder}/${scope}/ktuned.socket COPYONLY)
endforeach()
