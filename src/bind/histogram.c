/* st.histogram and st.equalize. */
#include "bind/arguments.h"

const st_function st_histogram_functions[] = {
    {0},
};
