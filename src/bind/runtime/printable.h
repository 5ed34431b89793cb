/* Lets `print` and `..` show small plain tables, such as shapes. */
#ifndef ST_BIND_RUNTIME_PRINTABLE_H
#define ST_BIND_RUNTIME_PRINTABLE_H

#include "bind/runtime/call.h"

/* Gives the table on top of the stack a metatable with only __tostring and __concat. Scripts can
   change that metatable, so a table that library code goes on to read must not have it. */
void st_make_printable(st_call *call);

/* The __concat of any value that has __tostring. The other operand must be a string or a number. */
int st_concat_as_text(st_call *call);

#endif
