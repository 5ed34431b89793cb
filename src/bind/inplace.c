/* st.inplace. */
#include "bind/arguments.h"

const st_function st_inplace_group[] = {
    {0},
};
