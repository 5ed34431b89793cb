/* Matrix products, softmax, convolution and resizing. */
#include "bind/arguments.h"

const st_function st_network_functions[] = {
    {0},
};
