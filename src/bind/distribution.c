/* st.distribution. */
#include "bind/arguments.h"

const st_function st_distribution_functions[] = {
    {0},
};
