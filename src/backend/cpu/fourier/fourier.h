/* Fourier transforms on the CPU. */
#ifndef ST_CPU_FOURIER_FOURIER_H
#define ST_CPU_FOURIER_FOURIER_H

#include "backend/backend.h"

st_status st_cpu_fourier(st_engine *engine, const st_fourier_job *job);

#endif
