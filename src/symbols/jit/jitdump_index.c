#include "symbols/jit/jitdump_index.h"

#include "base/text.h"

#include <elf.h>

#define ALL_ADDRESSES BIT(JIT_ADDRESS_BITS)

static void add_move(JitdumpIndex *dump, const JitRecord *move, const JitPlacement *loaded)
{
    ARRAY_ADD(JitPlacement, dump->placements, .time = move->time, .address = move->old_address,
              .size = loaded->size);
    ARRAY_ADD(JitPlacement, dump->placements, .time = move->time, .address = move->address,
              .size = loaded->size, .offset = loaded->offset);
}

/* This is known only for Java methods: either all of them set up a frame pointer, or none does. */
static bool lacks_frame_pointer(const JitdumpIndex *dump, const JitRecord *load)
{
    static const char mov_rsp_to_rbp[] = {0x48, (char)0x8b, (char)0xec};
    const Cursor *lines = &load->lines.entries;
    return dump->machine == EM_X86_64 && cursor_left(lines) &&
           memmem(lines->at, cursor_left(lines), JITDUMP_INLINES_MARK,
                  strlen(JITDUMP_INLINES_MARK)) &&
           !memmem(load->code.data, load->code.size, mov_rsp_to_rbp, sizeof mov_rsp_to_rbp);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const JitPlacement *)a)->address, ((const JitPlacement *)b)->address);
}

static bool has_overlaps(GArray *placements)
{
    g_autoptr(GArray) sorted = g_array_copy(placements);
    g_array_sort(sorted, compare_addresses);
    const JitPlacement *all = (const JitPlacement *)sorted->data;
    for (guint i = 1; i < sorted->len; i++)
        if (all[i].address - all[i - 1].address < all[i - 1].size)
            return true;
    return false;
}

/* Code whose record is truncated has no name, and must not get that of earlier code at its address.
 * A few more records may be lost with it. If the program reuses addresses, that code may be
 * anywhere. */
static void add_cut_code(JitdumpIndex *dump, const Jitdump *file)
{
    const JitPlacement cut = {.time = file->latest - (u64)dump->clock_offset,
                              .address = file->cut_address,
                              .size = file->cut_size ?: 1,
                              .offset = dump->next_offset};
    if (cut.address && cut.address < ALL_ADDRESSES && cut.size <= UINT32_MAX)
        g_array_append_val(dump->placements, cut);
    if (has_overlaps(dump->placements))
        ARRAY_ADD(JitPlacement, dump->placements, .time = cut.time, .size = ALL_ADDRESSES,
                  .offset = cut.offset);
}

/* Appends the functions of the complete records to `functions`. */
static void add_records(JitdumpIndex *dump, Jitdump *file, GArray *functions)
{
    const u8 *taken = file->rest.at;
    for (JitRecord record; jitdump_next(file, &record); taken = file->rest.at) {
        dump->read += (u64)(file->rest.at - taken);
        record.time -= (u64)dump->clock_offset;
        JitPlacement *loaded = intern(dump->by_number, &record.number, sizeof record.number);
        if (record.type == JITDUMP_MOVE) {
            add_move(dump, &record, loaded);
        } else if (record.size) {
            const JitFunction function = {.symbol = {.raw_name = bytes_of_string(record.name),
                                                     .start = dump->next_offset,
                                                     .size = record.size},
                                          .code = record.code,
                                          .loaded_at = record.address,
                                          .lines = record.lines,
                                          .lacks_frame_pointer =
                                              lacks_frame_pointer(dump, &record)};
            *loaded = (JitPlacement){.time = record.time,
                                     .address = record.address,
                                     .size = record.size,
                                     .offset = dump->next_offset};
            g_array_append_val(functions, function);
            g_array_append_val(dump->placements, *loaded);
            dump->next_offset = jit_offset_after(&function.symbol);
        }
    }
}

JitdumpIndex *jitdump_index_parse(GBytes *bytes, i64 clock_offset, bool is_growing)
{
    Jitdump file;
    if (!jitdump_open(&file, bytes_view(bytes)))
        return NULL;
    JitdumpIndex *dump = g_new(JitdumpIndex, 1);
    *dump = (JitdumpIndex){.bytes = g_bytes_ref(bytes),
                           .machine = file.machine,
                           .has_own_clock = file.has_own_clock,
                           .is_growing = is_growing,
                           .opened_at = file.opened_at - (u64)clock_offset,
                           .functions = ARRAY_OF(JitFunction),
                           .placements = ARRAY_OF(JitPlacement),
                           .clock_offset = clock_offset,
                           .inlined = intern_table_new(sizeof(Symbol)),
                           .files = intern_table_new(sizeof(char *)),
                           .file = file,
                           .by_number = intern_table_new(sizeof(JitPlacement)),
                           .later = POINTERS_FREED_BY(g_array_unref),
                           .read = g_bytes_get_size(bytes) - cursor_left(&file.rest),
                           .next_offset = JIT_FIRST_OFFSET};
    add_records(dump, &file, dump->functions);
    dump->is_damaged = file.is_damaged;
    dump->is_cut = file.is_cut && !is_growing;
    if (dump->is_cut)
        add_cut_code(dump, &file);
    return dump;
}

void jitdump_index_free(JitdumpIndex *dump)
{
    g_clear_pointer(&dump->by_address, g_tree_unref);
    intern_table_free(dump->inlined);
    intern_table_free(dump->files);
    intern_table_free(dump->by_number);
    g_ptr_array_unref(dump->later);
    arena_clear(&dump->arena);
    g_array_unref(dump->functions);
    g_array_unref(dump->placements);
    g_bytes_unref(dump->bytes);
    g_free(dump);
}

void jitdump_index_extend(JitdumpIndex *dump, Bytes longer)
{
    if (longer.size <= dump->read)
        return;
    const size_t size = longer.size - dump->read;
    Jitdump file = dump->file;
    file.rest = cursor_over(
        bytes_of(arena_copy(&dump->arena, longer.data + dump->read, size), size), file.rest.swap);
    g_autoptr(GArray) functions = ARRAY_OF(JitFunction);
    add_records(dump, &file, functions);
    if (functions->len)
        g_ptr_array_add(dump->later, g_steal_pointer(&functions));
}

JitFunction *jitdump_index_function(const JitdumpIndex *dump, u64 offset)
{
    const GPtrArray *later = dump->later;
    guint next = 0;
    for (guint high = later->len; next < high;) {
        const guint middle = next + (high - next) / 2;
        if (g_array_index((GArray *)later->pdata[middle], JitFunction, 0).symbol.start <= offset)
            next = middle + 1;
        else
            high = middle;
    }
    const GArray *all = next ? later->pdata[next - 1] : dump->functions;
    const size_t after = UPPER_BOUND(JitFunction, symbol.start, all->data, all->len, offset);
    JitFunction *function = after ? &g_array_index(all, JitFunction, after - 1) : NULL;
    return function && offset - function->symbol.start < function->symbol.size ? function : NULL;
}

static Scope scope_of(JitdumpIndex *dump, const JitCall *call)
{
    const char **file = intern(dump->files, call->file.data, call->file.size);
    if (!*file)
        *file = text_printable(&dump->arena, (const char *)intern_key(dump->files, file).data);
    Symbol *symbol = call->name ? intern(dump->inlined, call->name, strlen(call->name)) : NULL;
    if (symbol && !symbol->name)
        *symbol = (Symbol){.name = text_printable(&dump->arena, call->name), .is_inlined = true};
    return (Scope){
        .symbol = symbol, .file = **file && call->line ? *file : NULL, .line = call->line};
}

u32 jitdump_index_locate(JitdumpIndex *dump, u64 offset, bool with_inlines,
                         Scope scopes[DEEPEST_INLINING])
{
    const JitFunction *function = jitdump_index_function(dump, offset);
    if (!function)
        return 1;
    g_autoptr(GArray) calls = jit_lines_find(function->lines, offset - function->symbol.start);
    const u32 depth =
        with_inlines && calls->len <= DEEPEST_INLINING ? calls->len : MIN(calls->len, 1);
    for (u32 i = 0; i < depth; i++)
        scopes[i] = scope_of(dump, &g_array_index(calls, JitCall, i));
    return MAX(depth, 1);
}

u64 jitdump_index_sole_offset(JitdumpIndex *dump, u64 address, u64 since, bool *is_reused)
{
    if (!dump->by_address) {
        dump->by_address = overlay_new();
        FOR_EACH(JitPlacement, code, dump->placements)
            if (code->offset && code->size != ALL_ADDRESSES)
                overlay_paint(dump->by_address, &dump->arena, code->address,
                              code->address + code->size, code);
    }
    const Layer *top = overlay_find(dump->by_address, address).top;
    const JitPlacement *code = top ? top->item : NULL;
    *is_reused =
        top && (code->time >= since || dump->has_own_clock) && layer_find_beneath(top, address).top;
    return code && !*is_reused ? code->offset + (address - code->address) : 0;
}
