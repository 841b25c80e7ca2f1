/* Lets threads that hold consecutive numbers do something one at a time, in order of number. */
#pragma once

#include "base/types.h"

typedef struct Turns Turns;

/* Numbers start at 0, and at most `threads` of them are held at once. */
Turns *turns_new(unsigned threads);
void turns_free(Turns *turns);

void turn_wait(Turns *turns, u64 number);
void turn_end(Turns *turns, u64 number);
