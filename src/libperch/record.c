#include "libperch/record.h"

#include "fields/field.h"

enum { MOST_RECORD_FIELDS = 10 };

/* The leading fields of records that are not samples. A size of 0 is for a string. */
static const struct {
    u32 type;
    struct {
        const char *name;
        u8 offset, size;
    } fields[MOST_RECORD_FIELDS];
} layouts[] = {
    {PERF_RECORD_COMM, {{"pid", 0, 4}, {"tid", 4, 4}, {"comm", 8}}},
    {PERF_RECORD_FORK,
     {{"pid", 0, 4}, {"ppid", 4, 4}, {"tid", 8, 4}, {"ptid", 12, 4}, {"time", 16, 8}}},
    {PERF_RECORD_EXIT,
     {{"pid", 0, 4}, {"ppid", 4, 4}, {"tid", 8, 4}, {"ptid", 12, 4}, {"time", 16, 8}}},
    {PERF_RECORD_MMAP,
     {{"pid", 0, 4},
      {"tid", 4, 4},
      {"start", 8, 8},
      {"len", 16, 8},
      {"pgoff", 24, 8},
      {"filename", 32}}},
    {PERF_RECORD_MMAP2,
     {{"pid", 0, 4},
      {"tid", 4, 4},
      {"start", 8, 8},
      {"len", 16, 8},
      {"pgoff", 24, 8},
      {"prot", 56, 4},
      {"flags", 60, 4},
      {"filename", 64}}},
    {PERF_RECORD_LOST, {{"id", 0, 8}, {"lost", 8, 8}}},
    {PERF_RECORD_LOST_SAMPLES, {{"lost", 0, 8}}},
    {PERF_RECORD_THROTTLE, {{"time", 0, 8}, {"id", 8, 8}, {"stream_id", 16, 8}}},
    {PERF_RECORD_UNTHROTTLE, {{"time", 0, 8}, {"id", 8, 8}, {"stream_id", 16, 8}}},
    {PERF_RECORD_READ, {{"pid", 0, 4}, {"tid", 4, 4}}},
    {PERF_RECORD_SWITCH_CPU_WIDE, {{"next_prev_pid", 0, 4}, {"next_prev_tid", 4, 4}}},
};

const perch_record *current_record_set(CurrentRecord *current, const Record *record,
                                       const Sample *sample, const Attr *attr, const char *event,
                                       const Tracepoint *tracepoint)
{
    current->public = (perch_record){.type = record->type,
                                     .misc = record->misc,
                                     .event = event,
                                     .pid = sample->pid,
                                     .tid = sample->tid,
                                     .cpu = sample->cpu,
                                     .time = sample->time,
                                     .ip = sample->ip,
                                     .address = sample->address,
                                     .period = sample->period,
                                     .weight = sample->weight,
                                     .id = sample->id};
    current->attr = attr;
    current->record = *record;
    current->sample = sample;
    current->tracepoint = record->type == PERF_RECORD_SAMPLE ? tracepoint : NULL;
    if (current->fields->len)
        g_array_set_size(current->fields, 0);
    return &current->public;
}

/* A field that does not fit in the record is left out. */
static void add_field(GArray *fields, const TraceField *field, Bytes raw)
{
    Bytes bytes = trace_field_bytes(field, raw);
    if (!bytes.data)
        return;
    if (trace_field_is_number(field)) {
        ARRAY_ADD(perch_field, fields, .name = field->name,
                  .kind = field->is_signed ? PERCH_SIGNED : PERCH_UNSIGNED,
                  .number = trace_field_number(field, raw));
        return;
    }
    bytes = field->is_text ? trace_field_text(field, raw) : bytes;
    ARRAY_ADD(perch_field, fields, .name = field->name,
              .kind = field->is_text ? PERCH_TEXT : PERCH_BYTES, .data = (const char *)bytes.data,
              .size = bytes.size);
}

static void add_record_fields(GArray *fields, const Record *record)
{
    const Cursor body = record_body(record);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        for (typeof(&layouts->fields[0]) each = layouts[i].fields;
             layouts[i].type == record->type && each->name; each++)
            add_field(fields,
                      &(TraceField){.name = each->name,
                                    .offset = each->offset,
                                    .size = each->size,
                                    .is_signed = each->size == sizeof(i32),
                                    .is_text = !each->size},
                      bytes_of(body.at, cursor_left(&body)));
}

const perch_field *perch_record_field(const perch_record *record, size_t index)
{
    const CurrentRecord *current = (const CurrentRecord *)record;
    if (!current->fields->len && current->tracepoint)
        FOR_EACH(TraceField, field, current->tracepoint->fields)
            add_field(current->fields, field, current->sample->raw);
    else if (!current->fields->len)
        add_record_fields(current->fields, &current->record);
    return index < current->fields->len ? &g_array_index(current->fields, perch_field, index)
                                        : NULL;
}

const perch_field *perch_record_number(const perch_record *record, const char *name)
{
    CurrentRecord *current = (CurrentRecord *)record;
    const Field *field = field_find(name, FIELD_AS_NUMBER);
    if (!field || record->type != PERF_RECORD_SAMPLE || !field_is_recorded(field, current->attr))
        return NULL;
    current->number = (perch_field){.name = field->name,
                                    .kind = field->member.is_signed ? PERCH_SIGNED : PERCH_UNSIGNED,
                                    .number = field_read(field, current->sample)};
    return &current->number;
}

const char *perch_number_name(size_t index)
{
    FOR_EACH_FIELD(field)
        if (field_is_number(field) && !index--)
            return field->name;
    return NULL;
}

const perch_frame *perch_record_frame(const perch_record *record)
{
    const CurrentRecord *current = (const CurrentRecord *)record;
    return current->frames ? frames_of_sample(current->frames, current->worker) : NULL;
}

const perch_stack *perch_record_stack(const perch_record *record)
{
    const CurrentRecord *current = (const CurrentRecord *)record;
    return current->frames ? frames_of_stack(current->frames, current->worker) : NULL;
}
