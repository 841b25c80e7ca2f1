/*
 * Go's pclntab: the name, source lines, inlined calls and frame sizes of each Go function. It is
 * read where it lies and never changes, so any thread may ask. Places are offsets in the file.
 */
#pragma once

#include "base/ranges/file_range.h"
#include "symbols/elf/elf_file.h"

typedef struct GoTable GoTable;

typedef struct {
    const char *name;
    u64 start, size;
    u64 address; /* of its start */
    u32 start_line;
    bool is_top_frame; /* nothing called it */
    bool writes_sp;    /* it may move to another stack, where its frame size says nothing */
    /* Where its own tables are. */
    u32 frame_sizes, files, lines, inline_indexes, inline_tree, unit;
} GoFunction;

/* A function that an instruction is part of, and where in that. What is not known is NULL or 0. */
typedef struct {
    const char *name, *file;
    u32 line, start_line;
} GoScope;

/* NULL unless the file has one. The file must outlive it. */
GoTable *go_table_open(const ElfFile *file);
void go_table_free(GoTable *table);

/* All of Go's code. */
FileRange go_table_text(const GoTable *table);

u64 go_table_function_count(const GoTable *table);
/* In the order of their addresses. False for one that is not Go's. */
bool go_table_nth_function(const GoTable *table, u64 number, GoFunction *function);
bool go_table_function(const GoTable *table, u64 offset, GoFunction *function);

/* How far the stack pointer is below where it was at the function's start. */
u32 go_frame_size(const GoTable *table, const GoFunction *function, u64 offset);

/* Fills in at least one: the inlined calls, innermost first, and last the function itself. */
u32 go_scopes(const GoTable *table, const GoFunction *function, u64 offset, GoScope *scopes,
              u32 most);

/* The function that a closure without variables runs. `closure` is the offset that it would have if
 * all the file were loaded as the text is. 0 if it is not in the file. */
u64 go_closure_code(const GoTable *table, u64 closure);
