#include "fields/memory_fields.h"

#include "base/text.h"
#include "fields/data_source_text.h"
#include "fields/place_text.h"

static const Access *access_of(const Subject *subject)
{
    return subject->datum->access;
}

static i64 weight_of(const Subject *subject)
{
    return (i64)subject->context->weight;
}

static i64 total_weight_of(const Subject *subject)
{
    return (i64)(subject->context->weight * subject->samples);
}

static i64 instruction_latency_of(const Subject *subject)
{
    return access_of(subject)->instruction_latency;
}

WRITER(write_measurement)
{
    if (event_is_estimated(subject->event))
        text_add(out, "N/A");
    else
        text_signed(out, field->number(subject), 0);
}

#define SOURCE_WRITER(part)                                   \
    WRITER(write_##part)                                      \
    {                                                         \
        source_write_##part(access_of(subject)->source, out); \
    }

SOURCE_WRITER(operation)
SOURCE_WRITER(level)
SOURCE_WRITER(snoop)
SOURCE_WRITER(tlb)
SOURCE_WRITER(lock)
SOURCE_WRITER(block)

WRITER(write_name)
{
    text_add(out, subject->datum->name);
}

/* An estimate has few samples for each address, so its rows are of whole variables. */
WRITER(write_symbol)
{
    const Datum *datum = subject->datum;
    place_write_mode(subject->place, style->is_bare, out);
    if (event_is_estimated(subject->event))
        text_add(out, datum->name);
    else if (datum->variable)
        g_string_append_printf(out, "%s+0x%" PRIx64, datum->variable->name, datum->variable_offset);
    else
        g_string_append_printf(out, "0x%016" PRIx64, datum->access->address);
}

static void write_address(const Subject *subject, const FieldStyle *style, bool is_known,
                          u64 address, GString *out)
{
    if (!is_known)
        return text_add(out, "N/A");
    place_write_mode(subject->place, style->is_bare, out);
    g_string_append_printf(out, "0x%016" PRIx64, address);
}

WRITER(write_cache_line)
{
    write_address(subject, style, access_has_address(access_of(subject)),
                  access_of(subject)->address & -(u64)CACHE_LINE_SIZE, out);
}

WRITER(write_physical_address)
{
    write_address(subject, style, !event_is_estimated(subject->event),
                  access_of(subject)->physical_address, out);
}

WRITER(write_object)
{
    text_add(out, subject->datum->object->short_name);
}

WRITER(write_page_size)
{
    page_size_text_write(access_of(subject)->page_size, out);
}

#define ACCESS .needs = NEEDS_ACCESS

const Field memory_fields[] = {
    {"local_weight", "Local Weight", .needs = NEEDS_WEIGHT, .write = write_measurement,
     .number = weight_of},
    {"weight", "Weight", .needs = NEEDS_WEIGHT, .write = write_measurement,
     .number = total_weight_of},
    {"local_ins_lat", "Local INSTR Latency", ACCESS, .write = write_measurement,
     .number = instruction_latency_of},
    {"data", "Data", ACCESS, .write = write_name},
    {"symbol_daddr", "Data Symbol", ACCESS, .write = write_symbol},
    {"dso_daddr", "Data Object", ACCESS, .write = write_object},
    {"dcacheline", "Data Cacheline", ACCESS, .write = write_cache_line},
    {"phys_daddr", "Data Physical Address", ACCESS, .write = write_physical_address},
    {"data_page_size", "Data Page Size", ACCESS, .write = write_page_size},
    {"op", "Mem Op", ACCESS, .write = write_operation},
    {"mem", "Memory access", ACCESS, .write = write_level},
    {"snoop", "Snoop", ACCESS, .write = write_snoop},
    {"tlb", "TLB access", ACCESS, .write = write_tlb},
    {"locked", "Locked", ACCESS, .write = write_lock},
    {"blocked", "Blocked", ACCESS, .write = write_block},
    {0},
};
