/* st.profile. */
#include "bind/arguments.h"

const st_function st_profile_functions[] = {
    {0},
};
