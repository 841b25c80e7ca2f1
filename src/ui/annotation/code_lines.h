/* An annotation as lines to display: each instruction, preceded by the source lines that start
 * there. */
#pragma once

#include "profile/annotation/instruction_samples.h"

typedef struct {
    PercentType measure;
    Choice children; /* by default the browser shows them, and text does not */
    bool hides_source, hides_types;
    bool shows_bytes, shows_locations, shows_offsets, full_paths;
} CodeStyle;

#define NO_ROW G_MAXUINT32

typedef struct {
    enum { LINE_ORIGIN, LINE_SOURCE, LINE_INSTRUCTION } kind;
    u32 instruction; /* this line's instruction, or else the next one */
    u32 number;      /* of a line of source */
    u32 row;         /* of InstructionSamples, whose figures it shows; or NO_ROW */
} CodeLine;

GArray *code_lines_new(const Annotation *annotation, const CodeStyle *style);
/* If `counts` has Children, gives each source line its row. A line that the compiler has split
 * shows its figures once, above its hottest part. `counts` may be NULL. */
void code_lines_set_rows(GArray *lines, const Annotation *annotation,
                         const InstructionSamples *counts);

/* Writes a line, without its sample columns and without an instruction's address. */
void code_line_write(const Annotation *annotation, const CodeLine *line, const CodeStyle *style,
                     GString *out);
void code_write_address(const Annotation *annotation, u32 instruction, const CodeStyle *style,
                        GString *out);
/* "file.c:12" */
void code_write_location(const Origin *origin, const CodeStyle *style, GString *out);
/* An instruction's source line, and the inlined calls that lead to it. `counts` may be NULL. */
void code_write_origins(const Instruction *instruction, const InstructionSamples *counts,
                        const CodeStyle *style, int width, GString *out);

/* Writes one column of a row. Returns the percentage, for choosing a colour. */
double code_write_measure(const InstructionSamples *counts, u32 row, u32 column,
                          const PercentType *measure, GString *out);
void measure_write(const PercentType *measure, Weight weight, double percent, GString *out);
const char *measure_heading(const PercentType *measure);
int measure_width(const PercentType *measure);
/* Writes the headings of all the columns. `counts` may be NULL. */
void code_write_headings(const InstructionSamples *counts, const PercentType *measure,
                         GString *out);
/* Such as "local period". */
const char *measure_share_name(const PercentType *measure);
