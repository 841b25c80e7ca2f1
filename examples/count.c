/* Counts what it takes to touch 1,000 new pages.  usage: count [EVENTS] */
#include <inttypes.h>
#include <perch.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAGES = 1000, PAGE_SIZE = 4096 };

static volatile char memory[PAGES][PAGE_SIZE];

int main(int argc, char **argv)
{
    char *error;
    perch_counters *counters =
        perch_counters_open(argc > 1 ? argv[1] : "task-clock,page-faults", &error);
    if (!counters) {
        fprintf(stderr, "%s\n", error);
        free(error);
        return 1;
    }
    perch_counters_start(counters);
    for (int page = 0; page < PAGES; page++)
        memory[page][0] = 1;
    perch_counters_stop(counters);

    const perch_count *count;
    for (size_t i = 0; (count = perch_counters_read(counters, i)); i++)
        printf("%s %" PRIu64 "\n", count->event, count->value);
    perch_counters_close(counters);
}
