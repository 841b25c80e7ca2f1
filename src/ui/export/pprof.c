/* pprof's gzipped protocol buffer: see pprof.proto. */
#include "ui/export/formats.h"

#include "base/file/untrusted_file.h"
#include "fields/place_text.h"
#include "ui/compression.h"

#include <pprof.pb-c.h>

enum { COMPRESSION_LEVEL = 1, VALUES_PER_EVENT = 2 };

typedef struct {
    const Profile *profile;
    GPtrArray *strings, *types, *samples, *mappings, *locations, *functions;
    Pprof__Mapping **mapping_of; /* by binary */
    u64 *location_of;            /* by the first of a frame's places */
    InternTable *string_ids, *function_ids;
    Arena arena;
} Encoder;

#define MESSAGE(encoder, Type, initial) \
    ((Type *)arena_copy(&(encoder)->arena, &(Type)initial, sizeof(Type)))

/* Returns the item's id: its position, counting from 1. */
static u64 append_item(GPtrArray *list, void *item)
{
    g_ptr_array_add(list, item);
    return list->len;
}

static i64 string(Encoder *encoder, const char *text)
{
    u64 *id = intern(encoder->string_ids, text, strlen(text));
    *id = *id ?: append_item(encoder->strings, (void *)intern_key(encoder->string_ids, id).data);
    return (i64)*id - 1;
}

/* The mapping claims to be fully symbolized. Otherwise pprof would look for symbols in whatever
 * file is at that path. */
static u64 mapping_id(Encoder *encoder, const Binary *binary)
{
    Pprof__Mapping **known = &encoder->mapping_of[binary->index];
    if (*known)
        return (*known)->id;
    Pprof__Mapping *mapping = *known = MESSAGE(encoder, Pprof__Mapping, PPROF__MAPPING__INIT);
    const BuildId *build = &binary->identity.build_id;
    mapping->limit = UINT64_MAX;
    mapping->path = string(encoder, binary->long_name);
    mapping->build_id = build_id_is_stand_in(build) ? 0 : string(encoder, build_id_text(build).hex);
    mapping->has_functions = mapping->has_files = mapping->has_lines = true;
    mapping->has_inlined_frames = true;
    return mapping->id = append_item(encoder->mappings, mapping);
}

/* The function name of an inlining level. A location's scopes have consecutive places, which start
 * at `place` or just after it. */
static const char *name_at(const Place *place, u32 level)
{
    const Location *location = place->location;
    const Place *scoped = place + level + (place->scope.symbol != location->scopes[0].symbol);
    return scoped->scope.symbol == location->scopes[level].symbol
               ? place_function_name(scoped)
               : location->scopes[level].symbol->name;
}

static u64 function_id(Encoder *encoder, const Place *place, u32 level)
{
    const Location *location = place->location;
    const Scope *scope = &location->scopes[level];
    const u64 key[] = {(uintptr_t)scope->symbol ?: (uintptr_t)location->binary,
                       (uintptr_t)scope->file, scope->symbol ? 0 : location->unnamed_start};
    u64 *id = intern(encoder->function_ids, key, sizeof key);
    if (!*id) {
        Pprof__Function *function = MESSAGE(encoder, Pprof__Function, PPROF__FUNCTION__INIT);
        g_autofree char *name = scope->symbol
                                    ? g_strdup(name_at(place, level))
                                    : g_strdup_printf("%s+0x%" PRIx64, location->binary->short_name,
                                                      location->unnamed_start);
        function->name = string(encoder, name);
        function->file = string(encoder, scope->file ?: "");
        function->start_line = binary_start_line(location, level);
        *id = function->id = append_item(encoder->functions, function);
    }
    return *id;
}

static u64 location_id(Encoder *encoder, u32 number)
{
    if (encoder->location_of[number])
        return encoder->location_of[number];
    const Place *place = profile_place(encoder->profile, number);
    const Location *found = place->location;
    Pprof__Location *location = MESSAGE(encoder, Pprof__Location, PPROF__LOCATION__INIT);
    location->mapping = mapping_id(encoder, found->binary);
    location->address = frame_code_offset(place->frame);
    location->lines = arena_new(&encoder->arena, Pprof__Line *, found->depth);
    for (u32 level = 0; level < found->depth; level++) {
        if (!found->scopes[level].symbol && !found->unnamed_start)
            continue;
        Pprof__Line *line = MESSAGE(encoder, Pprof__Line, PPROF__LINE__INIT);
        line->function = function_id(encoder, place, level);
        line->line = found->scopes[level].line;
        location->lines[location->n_lines++] = line;
    }
    return encoder->location_of[number] = location->id = append_item(encoder->locations, location);
}

static void add_label(Encoder *encoder, Pprof__Sample *sample, const char *key, const char *text,
                      i64 number)
{
    Pprof__Label *label = MESSAGE(encoder, Pprof__Label, PPROF__LABEL__INIT);
    label->key = string(encoder, key);
    label->text = text ? string(encoder, text) : 0;
    label->number = number;
    sample->labels[sample->n_labels++] = label;
}

static void add_sample(Encoder *encoder, const WalkedStack *stack, size_t column, bool has_state)
{
    enum { MOST_LABELS = 4 };
    const Tally *tally = stack->tally;
    const SampleContext *context = tally->context;
    Pprof__Sample *sample = MESSAGE(encoder, Pprof__Sample, PPROF__SAMPLE__INIT);
    const Profile *profile = encoder->profile;
    sample->locations =
        arena_new(&encoder->arena, u64, MAX(profile_node(profile, tally->stack)->depth, 1));
    if (!tally->stack)
        sample->locations[sample->n_locations++] = location_id(encoder, tally->place);
    /* A location is a frame, which has a place for each call that is inlined in it. */
    u32 places_left = 0;
    FOR_EACH_IN_STACK(node, profile, tally->stack) {
        if (!places_left) {
            sample->locations[sample->n_locations++] = location_id(encoder, node->place);
            places_left = profile_place(profile, node->place)->location->depth;
        }
        places_left--;
    }
    sample->n_values = encoder->types->len;
    sample->values = arena_new(&encoder->arena, i64, sample->n_values);
    sample->values[column] = (i64)tally->samples;
    sample->values[column + 1] = (i64)MIN(tally->period, INT64_MAX);

    g_autoptr(GString) comm = g_string_new(NULL);
    comm_write(context->comm, context->tid, comm);
    sample->labels = arena_new(&encoder->arena, Pprof__Label *, MOST_LABELS);
    add_label(encoder, sample, "comm", comm->str, 0);
    add_label(encoder, sample, "pid", NULL, context->pid);
    add_label(encoder, sample, "tid", NULL, context->tid);
    if (has_state)
        add_label(encoder, sample, "state", wait_kind_name(stack->state), 0);
    append_item(encoder->samples, sample);
}

static void add_type(Encoder *encoder, const char *name, const char *unit)
{
    Pprof__ValueType *type = MESSAGE(encoder, Pprof__ValueType, PPROF__VALUE_TYPE__INIT);
    type->type = string(encoder, name);
    type->unit = string(encoder, unit);
    append_item(encoder->types, type);
}

static void add_tables(Encoder *encoder, const Conversion *conversion)
{
    const Histogram *histogram = conversion->histogram;
    const GPtrArray *tables = conversion->walk->tables;
    FOR_EACH_POINTER(WalkedTable, walked, tables) {
        const char *name = table_name(histogram, walked->table);
        g_autofree char *counted = g_strconcat(name, "_samples", NULL);
        add_type(encoder, tables->len > 1 ? counted : "samples", "count");
        add_type(encoder, name, table_is_of_time(walked->table) ? "nanoseconds" : "count");
    }
    for (size_t i = 0; i < tables->len; i++)
        FOR_EACH(WalkedStack, stack, ((WalkedTable *)tables->pdata[i])->stacks)
            add_sample(encoder, stack, VALUES_PER_EVENT * i, histogram->query->clock);
}

/* Waits are not sampled, so they are left out of the mean. */
static u64 mean_period(const Conversion *conversion)
{
    const Event *clock = conversion->histogram->query->clock;
    const HistogramTable *table = conversion->table;
    const Weight all = clock ? conversion->histogram->weight_of[clock->index]
                             : (Weight){.samples = table->samples, .period = table->period};
    return all.period / MAX(all.samples, 1);
}

/* Points the message at the list's items, without copying them. */
#define SET_LIST(message, encoder, list) \
    ((message).n_##list = (encoder).list->len, (message).list = (void *)(encoder).list->pdata)

static void write_pprof(const Conversion *conversion)
{
    const Profile *profile = conversion->histogram->profile;
    const Header *header = profile->session->header;
    g_autoptr(InternTable) string_ids = intern_table_new(sizeof(u64));
    g_autoptr(InternTable) function_ids = intern_table_new(sizeof(u64));
    g_autofree Pprof__Mapping **mapping_of =
        g_new0(Pprof__Mapping *, catalog_binaries(profile->session->catalog)->len);
    g_autofree u64 *location_of = g_new0(u64, profile->places->len);
    Encoder encoder = {.profile = profile,
                       .mapping_of = mapping_of,
                       .location_of = location_of,
                       .string_ids = string_ids,
                       .function_ids = function_ids};
    GPtrArray **lists[] = {&encoder.strings,  &encoder.types,     &encoder.samples,
                           &encoder.mappings, &encoder.locations, &encoder.functions};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = g_ptr_array_new();
    string(&encoder, "");
    /* pprof names a profile after its first mapping, so that must be the program's. */
    if (conversion->walk->main_binary)
        mapping_id(&encoder, conversion->walk->main_binary);
    add_tables(&encoder, conversion);

    Pprof__Profile message = PPROF__PROFILE__INIT;
    message.default_sample_type =
        string(&encoder, table_name(conversion->histogram, conversion->table));
    message.period_type = encoder.types->pdata[1]; /* the first event's, after its samples' */
    message.period = (i64)MIN(mean_period(conversion), INT64_MAX);
    u64 first, last;
    if (header_sample_times(header, &first, &last)) {
        /* pprof divides by it, to say how busy the program was. */
        if (!conversion->histogram->query->profile.filter->times)
            message.duration_ns = (i64)(last - first);
        message.time_ns =
            (i64)(header_ended_at(header) - MIN(last - first, header_ended_at(header)));
    }
    SET_LIST(message, encoder, strings);
    SET_LIST(message, encoder, types);
    SET_LIST(message, encoder, samples);
    SET_LIST(message, encoder, mappings);
    SET_LIST(message, encoder, locations);
    SET_LIST(message, encoder, functions);
    u8 *packed = arena_alloc(&encoder.arena, pprof__profile__get_packed_size(&message));
    g_autoptr(GString) out = compress_bytes(
        bytes_of(packed, pprof__profile__pack(&message, packed)), WRAP_GZIP, COMPRESSION_LEVEL);
    terminal_write(conversion->terminal, out);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(*lists[i]);
    arena_clear(&encoder.arena);
}

/* Whether the first protobuf fields could be a profile's. This avoids inflating all of some other
 * file, which may be gigabytes. */
static bool starts_like_profile(Bytes packed)
{
    enum { EXAMINED_SIZE = 1 << 12, FIELDS = 4, LAST_FIELD = 15, NUMBER = 0, WITH_LENGTH = 2 };
    g_autoptr(GBytes) start = gunzip_start(packed, EXAMINED_SIZE);
    Cursor in = cursor_over(bytes_view(start), false);
    for (unsigned i = 0; i < FIELDS && cursor_left(&in); i++) {
        const u8 tag = cursor_u8(&in), field = tag >> 3, type = tag & 7;
        if (!field || field > LAST_FIELD || (type != NUMBER && type != WITH_LENGTH))
            return false;
        const u64 value = cursor_leb128(&in);
        cursor_skip(&in, type == WITH_LENGTH ? value : 0);
    }
    return true;
}

static bool is_pprof_file(const char *path)
{
    g_autoptr(GBytes) packed = file_map(path, &(struct stat){0});
    if (!starts_like_profile(bytes_view(packed)))
        return false;
    g_autoptr(GBytes) content = gunzip_bytes(bytes_view(packed));
    const Bytes bytes = bytes_view(content);
    Pprof__Profile *message = content ? pprof__profile__unpack(NULL, bytes.size, bytes.data) : NULL;
    const bool is_profile = message && message->n_types && message->n_strings;
    if (message)
        pprof__profile__free_unpacked(message, NULL);
    return is_profile;
}

const ExportFormat pprof_format = {
    .option = "to-pprof",
    .help = "for pprof",
    .kind = {.name = "a profile for pprof", .start = "\\x1f\\x8b", .recognises = is_pprof_file},
    .is_binary = true,
    .capacity = HOLDS_ALL_EVENTS,
    .needs = {.needs = NEEDS_COMM | NEEDS_PID | NEEDS_TID, .detail = DETAIL_LINES},
    .walk = WALK_MAIN_BINARY,
    .write = write_pprof,
};
