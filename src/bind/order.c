/* Sorting, searching and counting. */
#include "bind/arguments.h"

const st_function st_order_functions[] = {
    {0},
};
