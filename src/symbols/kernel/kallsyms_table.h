/* Symbols that stay in kallsyms' text until they are hit. There are over 100,000, and few are. */
#pragma once

#include "symbols/symbol.h"

typedef struct KernelList KernelList;

KernelList *kernel_list_new(GBytes *text);
void kernel_list_free(KernelList *list);

/* `name` is in the text. Of aliases that are added in a row, the last stays, as in perf. */
void kernel_list_add(KernelList *list, u64 address, Bytes name);
/* `last_size` is how far the last symbol reaches; 0 if the mapping bounds it. */
void kernel_list_seal(KernelList *list, u64 last_size);

Symbol *kernel_list_find(KernelList *list, u64 address);
void kernel_list_visit(const KernelList *list,
                       void (*visit)(void *context, u64 address, Bytes name), void *context);
