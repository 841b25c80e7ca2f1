/* An annotation as lines to display: each instruction, preceded by the source lines that start
 * there. */
#pragma once

#include "profile/annotation/instruction_samples.h"

typedef struct {
    PercentType measure;
    bool hides_source;
    bool shows_bytes, shows_locations, shows_offsets, full_paths;
} CodeStyle;

typedef struct {
    enum { LINE_ORIGIN, LINE_SOURCE, LINE_INSTRUCTION } kind;
    u32 instruction; /* this line's instruction, or else the next one */
    u32 number;      /* of a line of source */
} CodeLine;

GArray *code_lines_new(const Annotation *annotation, const CodeStyle *style);

/* Writes a line, without its sample columns and without an instruction's address. */
void code_line_write(const Annotation *annotation, const CodeLine *line, const CodeStyle *style,
                     GString *out);
void code_write_address(const Annotation *annotation, u32 instruction, const CodeStyle *style,
                        GString *out);
/* "file.c:12" */
void code_write_location(const Origin *origin, const CodeStyle *style, GString *out);

/* Writes one event's column for an instruction. Returns the percentage, for choosing a colour. */
double code_write_measure(const InstructionSamples *counts, u32 instruction, u32 member,
                          const PercentType *measure, GString *out);
int measure_width(const PercentType *measure);
const char *measure_heading(const PercentType *measure);
/* Such as "local period". */
const char *measure_share_name(const PercentType *measure);
