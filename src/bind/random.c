/* st.random. */
#include "bind/arguments.h"

const st_function st_random_functions[] = {
    {0},
};
