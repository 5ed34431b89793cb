/* Joining and repeating. */
#include "bind/arguments.h"

const st_function st_join_functions[] = {
    {0},
};
