/* Runs formulas. */
#include "cpu/formula.h"
#include "cpu/packet/packet.h"

/* Half of the registers, so that the operands have room too. */
enum { GROUP = 8 };

#define EACH_PACKET _Pragma("GCC unroll 8") for (int i = 0; i < packets; i++)

#define TEMPLATE "cpu/kernels/formula_kernels.h"
#include "cpu/kernels/each_dtype.h"

const st_formula_table ST_ARCH_NAME(st_formulas) = {
    {[ST_FLOAT32] = run_float32, [ST_FLOAT64] = run_float64}};
