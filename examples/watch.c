/* Prints a process's events as they happen, until it exits.  usage: watch EVENTS PID */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <perch.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    char *error;
    perch_stream *stream = perch_stream_open(argv[1], (int)strtol(argv[2], NULL, 10), &error);
    if (!stream) {
        fprintf(stderr, "%s\n", error);
        free(error);
        return 1;
    }
    fputs("watching\n", stderr);
    for (const perch_record *record; (record = perch_stream_next(stream, -1));) {
        if (record->type == PERF_RECORD_SAMPLE)
            printf("%" PRIu64 " %s in thread %d on CPU %d\n", record->time, record->event,
                   record->tid, record->cpu);
        else if (record->type == PERF_RECORD_LOST)
            printf("lost %" PRIu64 "\n", perch_record_field(record, 1)->number);
    }
    perch_stream_close(stream);
}
