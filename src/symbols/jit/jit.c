#include "symbols/jit/jit.h"

#include "symbols/contents.h"
#include "symbols/jit/jit_source.h"
#include "system/process.h"

static JitMap *map_of(const Binary *code)
{
    BinaryContents *contents = code->contents;
    return contents->jit_map = contents->jit_map ?: jit_map_new();
}

void jit_read_map(const Binary *code)
{
    BinaryFiles *files = &code->contents->files;
    JitMap *map = map_of(code);
    if (map->is_read || map->is_pid_reused)
        return;
    map->is_read = true;
    map->read_as = code->identity.build_id;
    map->may_grow = jit_source_may_grow(files);
    g_autoptr(GBytes) content = jit_source_read(files, code->contents->live_content);
    if (content)
        jit_map_read(map, content, code->options->has_monotonic_clock);
    if (map->bad_lines)
        binary_files_warn(
            files, "%u of its lines are not 'START SIZE name', in hexadecimal, and were skipped",
            map->bad_lines);
    else if (map->is_uncertain)
        binary_files_warn(files, "its names are uncertain, as it lists the code of one moment, and "
                                 "that code could not be watched (have the runtime write a dump)");
}

const GArray *jit_attach_map(const Binary *code, u64 forked_at)
{
    const BuildId *id = &code->identity.build_id;
    if (code->options->is_recording || build_id_is_of_lost_file(id))
        return NULL;
    LOCK_SCOPE(&code->contents->lock);
    JitMap *map = map_of(code);
    /* Without a fork time, this may be the same process as before. */
    map->is_pid_reused |= map->is_attached && forked_at && forked_at != map->forked_at;
    map->is_attached = true;
    map->forked_at = forked_at ?: map->forked_at;
    /* Only the recorder's copy has times, and that copy exists only for maps that were hit. */
    if (id->size)
        jit_read_map(code);
    return map->placements;
}

void jit_reload_map(const Binary *code)
{
    BinaryContents *contents = code->contents;
    LOCK_SCOPE(&contents->lock);
    JitMap *map = map_of(code);
    /* The map may have been read from its original path, before the copy was announced. */
    if (map->is_read && !map->is_log && !build_id_equal(&map->read_as, &code->identity.build_id)) {
        jit_map_forget(map);
        map->is_read = false;
    }
    map->is_read &= !map->may_grow;
    if (!map->is_read)
        g_clear_pointer(&contents->locations, intern_table_free);
}

void jit_reload_dump(const Binary *dump)
{
    BinaryContents *contents = dump->contents;
    LOCK_SCOPE(&contents->lock);
    if (!contents->is_timed || !contents->jit_dump->is_growing)
        return;
    g_autoptr(GBytes) longer = jit_source_read(&contents->files, contents->live_content);
    jitdump_index_extend(contents->jit_dump, bytes_view(longer));
}

bool jit_was_read_first(const Binary *dump, const Symbol *function)
{
    LOCK_SCOPE(&dump->contents->lock);
    const GArray *first = dump->contents->jit_dump->functions;
    if (first->len &&
        function->start <= g_array_index(first, JitFunction, first->len - 1).symbol.start)
        return true;
    binary_files_warn(&dump->contents->files,
                      "it was converted while its program still ran, so later code has no "
                      "names (record to a file, and not a pipe)");
    return false;
}

/* What the user should know about a dump that has been parsed; or NULL. */
static const char *dump_warning(const JitdumpIndex *parsed, const NamingOptions *options)
{
    if (parsed->is_damaged)
        return "some of its records are damaged, and were skipped";
    if (parsed->is_cut && !options->is_live)
        return "it ends inside a record, so later code has no name (let its program exit by "
               "itself)";
    if (parsed->has_own_clock)
        return "its times are the processor's own, so addresses that it used twice are left "
               "unnamed (have it use the monotonic clock)";
    if (!options->has_monotonic_clock)
        return "the recording is on another clock, so addresses that were used twice are left "
               "unnamed (record with -k mono)";
    return NULL;
}

/* The lock must be held. */
static JitdumpIndex *read_dump(const Binary *dump)
{
    BinaryContents *contents = dump->contents;
    if (contents->is_open)
        return contents->jit_dump;
    contents->is_open = true;
    /* The recorder at the other end of a pipe may have a growing copy, and announce its growth. */
    const bool is_growing = dump->identity.build_id.size && jit_source_may_grow(&contents->files);
    g_autoptr(GBytes) bytes = jit_source_read(&contents->files, contents->live_content);
    if (!bytes)
        return NULL;
    contents->jit_dump = jitdump_index_parse(bytes, dump->identity.clock_offset, is_growing);
    const char *warning =
        contents->jit_dump ? dump_warning(contents->jit_dump, dump->options)
        : g_bytes_get_size(bytes)
            ? "it is not a jitdump"
            : "it is empty, as its program has not written it out (let that exit by itself)";
    if (warning && !contents->files.warning)
        binary_files_warn(&contents->files, "%s", warning);
    return contents->jit_dump;
}

/* perf does not record time namespaces. But a JIT maps its dump just as it opens it, and code soon
 * follows, so a large difference in time reveals another clock. */
static bool is_on_shifted_clock(const JitdumpIndex *dump, u64 mapped_at)
{
    if (!mapped_at || !dump->placements->len)
        return false;
    const u64 earliest = mapped_at - NS_PER_SECOND;
    return dump->opened_at - earliest > 2 * NS_PER_SECOND &&
           g_array_index(dump->placements, JitPlacement, 0).time - earliest > 60 * NS_PER_SECOND;
}

const GArray *jit_attach_dump(const Binary *code, const Binary *dump, u64 mapped_at)
{
    BinaryContents *contents = dump->contents;
    if (dump->options->ignores_jit_dumps)
        return NULL;
    const bool is_new = code->dump != dump;
    ((Binary *)code)->dump = dump;
    LOCK_SCOPE(&contents->lock);
    const bool reads_later = dump->options->is_live || (!dump->identity.build_id.size &&
                                                        jit_source_may_grow(&contents->files));
    JitdumpIndex *parsed = reads_later ? NULL : read_dump(dump);
    contents->is_timed = parsed && !parsed->has_own_clock && dump->options->has_monotonic_clock;
    if (contents->is_timed && is_new && is_on_shifted_clock(parsed, mapped_at)) {
        parsed->has_own_clock = true;
        contents->is_timed = false;
        binary_files_warn(&dump->contents->files,
                          "its clock is not the recording's, as in a time namespace, so "
                          "addresses that it used twice are left unnamed (record with perch)");
    }
    return contents->is_timed ? parsed->placements : NULL;
}

const JitdumpIndex *jitdump_index_of(const Binary *dump)
{
    return dump->contents->jit_dump;
}

GBytes *jit_code_at(const Binary *binary, u64 offset, size_t size)
{
    const BinaryContents *contents = binary->contents;
    if (binary->options->is_recording && binary->identity.kind == BINARY_JIT)
        return process_read_memory(binary->identity.pid, offset, size);
    const JitFunction *function =
        contents->is_timed ? jitdump_index_function(contents->jit_dump, offset) : NULL;
    if (!function)
        return NULL;
    const Bytes code = bytes_slice(function->code, offset - function->symbol.start, size);
    return g_bytes_new(code.data, code.size);
}

static u64 sole_offset(const Binary *dump, u64 address, u64 since, bool *is_reused)
{
    LOCK_SCOPE(&dump->contents->lock);
    JitdumpIndex *parsed = dump->contents->is_timed ? NULL : read_dump(dump);
    return parsed ? jitdump_index_sole_offset(parsed, address, since, is_reused) : 0;
}

void jit_set_live_content(const Binary *binary, GBytes *content)
{
    const Binary *dump = binary->dump;
    binary_renew((Binary *)binary, &binary->identity);
    ((Binary *)binary)->dump = dump;
    binary->contents->live_content = content;
}

const Binary *jit_stable_offset(const Binary *code, u64 address, u64 since, u64 *offset)
{
    BinaryContents *contents = code->contents;
    bool is_reused;
    if (code->dump && (*offset = sole_offset(code->dump, address, since, &is_reused)))
        return code->dump;
    if (code->identity.kind != BINARY_JIT)
        return NULL;
    LOCK_SCOPE(&contents->lock);
    jit_read_map(code);
    *offset = jit_map_offset_since(contents->jit_map, address, since);
    return *offset == address ? NULL : code;
}

bool jit_find_untimed(const Binary *dump, u64 offset, u64 *in_dump)
{
    bool is_reused = false;
    *in_dump = sole_offset(dump, jit_offset_address(offset), 0, &is_reused);
    return *in_dump || (is_reused && !jit_offset_has_layer(offset));
}

const char *jit_why_unnamed(const Binary *code)
{
    const BinaryContents *contents = code->contents;
    if (code->dump && code->options->is_live && !binary_warning(code->dump))
        return "its dump does not list that code yet (node writes a dump in blocks, and the map of "
               "--perf-basic-prof at once)";
    if (code->dump)
        return binary_warning(code->dump)
                   ?: "its dump does not list one function for that code at that time";
    const JitMap *map = contents->jit_map;
    if (map && map->is_pid_reused)
        return "several processes had that number, and one map cannot name them all (record with "
               "perch)";
    if (map && map->has_reuse)
        return map->is_timed ? "its map does not list one function for that code at that time "
                               "(give node --perf-prof, or java -agentpath:libperch-jvmti.so)"
                             : "its map does not list that code, or lists several functions there "
                               "and has no times (record with perch, and its cache)";
    return map && !jit_map_is_empty(map)
               ? "its map does not list that code"
               : "the program made this code, and wrote no map or dump of it (give node "
                 "--perf-prof, or java -agentpath:libperch-jvmti.so)";
}
