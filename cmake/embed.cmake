# ktune_embed(TARGET FUNCTION FILE..) compiles text files into TARGET, and again when one changes.
# The code that uses them declares
#
#     namespace ktune { std::map<std::string, std::string> FUNCTION(); }
#
# whose keys are the files' paths from the calling folder.

if(CMAKE_SCRIPT_MODE_FILE)
    set(code "#include <map>\n#include <string>\n\nnamespace ktune {\n\n")
    string(APPEND code "std::map<std::string, std::string> ${FUNCTION}() {\n    return {\n")
    foreach(path ${FILES})
        file(READ ${path} text)
        string(APPEND code "{\"${path}\", R\"ktune_embedded(${text})ktune_embedded\"},\n")
    endforeach()
    file(WRITE ${OUTPUT} "${code}    };\n}\n\n}  // namespace ktune\n")
    return()
endif()

function(ktune_embed target function)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${output} "-DFILES=${ARGN}" -P ${script}
        DEPENDS ${ARGN} ${script}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        COMMENT "Embedding ${function}"
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
endfunction()
