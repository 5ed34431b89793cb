/* Measuring and passing time. */
#ifndef ST_PLATFORM_CLOCK_H
#define ST_PLATFORM_CLOCK_H

/* Returns the seconds on a clock that never steps back. */
double st_clock(void);

/* Suspends the calling thread for less than a second. A signal may end the sleep early. */
void st_sleep(int microseconds);

#endif
