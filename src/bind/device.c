/* st.devices and st.synchronize. */
#include "bind/arguments.h"

const st_function st_device_functions[] = {
    {0},
};
