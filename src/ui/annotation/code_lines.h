/* An annotation as lines: its instructions, and before each the source that it begins. */
#pragma once

#include "profile/annotation/instruction_samples.h"

typedef struct {
    Measure measure;
    bool hides_source;
    bool shows_bytes, shows_locations, shows_offsets, full_paths;
} CodeStyle;

typedef struct {
    enum { LINE_ORIGIN, LINE_SOURCE, LINE_INSTRUCTION } kind;
    u32 instruction; /* this one, or the next */
    u32 number;      /* of a line of source */
} CodeLine;

GArray *code_lines_new(const Annotation *annotation, const CodeStyle *style);

/* All of a line but its measures, and an instruction's address. */
void code_line_write(const Annotation *annotation, const CodeLine *line, const CodeStyle *style,
                     GString *out);
void code_write_address(const Annotation *annotation, u32 instruction, const CodeStyle *style,
                        GString *out);
/* "file.c:12" */
void code_write_location(const Origin *origin, const CodeStyle *style, GString *out);

/* One event's measure, in so many columns. Returns its share, for choosing a colour. */
double code_write_measure(const InstructionSamples *heat, u32 instruction, u32 member,
                          const Measure *measure, GString *out);
int measure_width(const Measure *measure);
const char *measure_heading(const Measure *measure);
/* Such as "local period". */
const char *measure_share_name(const Measure *measure);
