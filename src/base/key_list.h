/* A user's choice and order of columns, as in "--sort bytes,hit". A zeroed list is empty. */
#pragma once

#include "base/types.h"

enum { MOST_KEYS = 16 };

typedef struct {
    u8 keys[MOST_KEYS]; /* distinct indexes into the names */
    unsigned count;
} KeyList;

/* `names` ends in NULL. An entry such as "time|mean_t" has two spellings. */
bool key_list_parse(KeyList *list, const char *text, const char *const *names, GError **error);
void key_list_add(KeyList *list, unsigned key);
bool key_list_has(const KeyList *list, unsigned key);

/* Compares two rows, given as arrays indexed by key, for a descending sort. */
int key_list_compare(const KeyList *list, const u64 *a, const u64 *b);
