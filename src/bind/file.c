/* st.load, st.save and st.colormap. */
#include "bind/arguments.h"

const st_function st_file_functions[] = {
    {0},
};
