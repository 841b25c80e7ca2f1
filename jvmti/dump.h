/* The jitdump file of this process. Any thread may write to it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    pthread_mutex_t lock;
    int fd;
    uint64_t function_count;
} Dump;

/* False, with errno, on failure. */
bool dump_open(Dump *dump, const char *path);

/* `lines` is the body of a JITDUMP_LINES record, or is empty. */
void dump_add(Dump *dump, const char *name, const void *code, size_t code_size, const char *lines,
              size_t lines_size);

static inline void put_u32(FILE *out, uint32_t value)
{
    fwrite(&value, sizeof value, 1, out);
}

static inline void put_u64(FILE *out, uint64_t value)
{
    fwrite(&value, sizeof value, 1, out);
}

static inline void put_string(FILE *out, const char *text)
{
    fputs(text, out);
    fputc('\0', out);
}
