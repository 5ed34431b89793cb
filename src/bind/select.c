/* Selecting by indices and masks. */
#include "bind/arguments.h"

const st_function st_select_functions[] = {
    {0},
};
