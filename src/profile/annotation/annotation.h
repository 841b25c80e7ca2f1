/* A function's instructions, with the source line and jump target of each. It refers to no binary
 * or profile, so a live view can keep it across refreshes. */
#pragma once

#include "profile/annotation/hot_functions.h"
#include "profile/annotation/source_file.h"
#include "symbols/instructions/disassembly.h"

#define NO_INSTRUCTION G_MAXUINT32

typedef struct {
    Disassembler disassembler;
    SourceSearch search;
    Choice source;
    bool shows_types;
} AnnotationOptions;

typedef struct {
    const char *function;   /* one pointer for equal names */
    const SourceFile *file; /* NULL: unknown */
    u32 line;
    u32 line_index; /* among the function's distinct source lines, if `file` is known */
} Origin;

typedef struct {
    u64 address;
    const char *text;
    const char *data_type; /* what it touches, if that is wanted and known */
    Bytes bytes;
    Flow flow;
    u32 target;         /* the instruction that it jumps to */
    u64 callee;         /* the target of a call or jump to another function; or 0 */
    u32 depth;          /* at least 1 */
    const Origin *from; /* inlined calls, innermost first, and last the function itself */
} Instruction;

typedef struct {
    const char *name, *binary_name, *binary_path;
    u64 start; /* of its symbol */
    GArray *instructions;
    u32 line_count;   /* of distinct source lines */
    GPtrArray *files; /* SourceFiles, by their numbers */
    GPtrArray *notes; /* messages about missing or changed source */
    bool has_types;
    Code code;
    Arena arena;
    GStringChunk *names;
} Annotation;

/* Thread-safe. */
Annotation *annotation_new(const Session *session, const Binary *binary, const Symbol *function,
                           const AnnotationOptions *options, GError **error);
void annotation_free(Annotation *annotation);
/* Does what the options' `shows_types` would have. */
void annotation_add_types(Annotation *annotation, const Binary *binary);

static inline const Instruction *annotation_instruction(const Annotation *annotation, u32 index)
{
    return &g_array_index(annotation->instructions, Instruction, index);
}

/* Whether this is the annotated function. `function` may be NULL. */
bool annotation_is_of(const Annotation *annotation, const Binary *binary, const Symbol *function);
/* Finds the annotated function among some HotFunctions, or returns NULL. */
const HotFunction *annotation_find(const Annotation *annotation, const GPtrArray *functions);

/* The index of the instruction that contains an address. The address is in the terms of the
 * binary's symbols. */
u32 annotation_instruction_at(const Annotation *annotation, u64 address);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_free)

/* Opens the source file of the code at `address`, without its text if that has changed since the
 * build. With a NULL `search` the file is not read. */
SourceFile *source_file_of(const Session *session, const Binary *binary, u64 address,
                           const char *path, const SourceSearch *search);
