/* Spends its time waiting for one field of a structure on the heap. */
#include <stdlib.h>

enum { CELLS = 1 << 16, STEP = 40503, ROUNDS = 200 };

struct cell {
    long value;
    struct cell *next;
};

int main(void)
{
    struct cell *cells = calloc(CELLS, sizeof *cells), *cell = cells;
    for (long i = 0; i < CELLS; i++)
        cells[i].next = &cells[(i * 5 + STEP) % CELLS];
    for (long i = 0; i < (long)ROUNDS * CELLS; i++)
        cell = cell->next;
    return (int)cell->value;
}
