/* The names of the flags and constants that system calls take. */
#pragma once

#include "base/arena.h"

/* Machines that agree on those values. On the others, they are shown as numbers. */
typedef enum { FAMILY_GENERIC = 1, FAMILY_ARM = 2, FAMILY_POWER = 4, FAMILY_OTHER = 8 } Family;

Family family_of(const char *machine);

typedef struct Vocabulary Vocabulary;

/* NULL if there is none of that name for the family. */
const Vocabulary *vocabulary_new(const char *name, Family family, Arena *arena);

/* "RDWR|CREAT". What has no name is in hexadecimal. */
void vocabulary_write(const Vocabulary *vocabulary, u32 value, GString *out);
bool vocabulary_names_zero(const Vocabulary *vocabulary);

/* "ENOENT" and "No such file or directory"; NULL if unknown. */
const char *errno_name(u32 number, Family family);
const char *errno_meaning(u32 number, Family family);
