# Fails if a kernel object defines a symbol that other code could end up using: a weak or global one
# outside its own target's namespace, or a static initialiser. Either could run an instruction that
# the processor lacks. Takes NM, TARGET and OBJECT.
execute_process(COMMAND ${NM} --defined-only ${OBJECT} OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
string(LENGTH ${TARGET} length)
set(own_namespace "7abreast${length}${TARGET}|NS_${length}${TARGET}")
if(NOT listing MATCHES ${own_namespace})
  message(FATAL_ERROR "${OBJECT} defines nothing in abreast::${TARGET}")
endif()
string(REPLACE "\n" ";" lines "${listing}")
foreach(line IN LISTS lines)
  if(line MATCHES "_GLOBAL__sub_I" OR (line MATCHES " [TWV] __?Z" AND NOT line MATCHES ${own_namespace}))
    message(FATAL_ERROR "${OBJECT} shares ${line}")
  endif()
endforeach()
