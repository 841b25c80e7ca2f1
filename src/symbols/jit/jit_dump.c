#include "symbols/jit/jit_dump.h"

#include "base/intern.h"
#include "base/ranges/range_overlay.h"
#include "base/text.h"

#include <elf.h>

#define ALL_ADDRESSES BIT(JIT_ADDRESS_BITS)

typedef struct JitIndexes {
    Overlay *by_address;  /* of JitPlacements, whatever their times; made on first use */
    InternTable *inlined; /* a Symbol for each name */
    InternTable *files;   /* the printable form of each name */
    Arena arena;

    Jitdump file;           /* the parser's state just after the header */
    InternTable *by_number; /* the JitPlacement of each function's load */
    GPtrArray *later;       /* arrays of JitFunctions added later; none ever moves */
    u64 read, next_offset;  /* bytes parsed so far; the offset for the next function */
    guint whole_placements; /* not counting those for a truncated end */
    i64 clock_offset;
} JitIndexes;

static void add_move(JitDump *dump, const JitRecord *move, const JitPlacement *loaded)
{
    const JitPlacement placements[] = {{move->time, move->old_address, loaded->size, 0},
                                       {move->time, move->address, loaded->size, loaded->offset}};
    g_array_append_vals(dump->placements, placements, G_N_ELEMENTS(placements));
}

/* This is known only for Java methods: either all of them set up a frame pointer, or none does. */
static bool lacks_frame_pointer(const JitDump *dump, const JitRecord *load)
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
static void add_cut_code(JitDump *dump, const Jitdump *file, u64 offset)
{
    const JitPlacement cut = {.time = file->latest,
                              .address = file->cut_address,
                              .size = file->cut_size ?: 1,
                              .offset = offset};
    if (cut.address && cut.address < ALL_ADDRESSES && cut.size <= UINT32_MAX)
        g_array_append_val(dump->placements, cut);
    if (has_overlaps(dump->placements))
        ARRAY_ADD(JitPlacement, dump->placements, .time = cut.time, .address = 0,
                  .size = ALL_ADDRESSES, .offset = offset);
}

/* Appends the functions of the complete records to `functions`. */
static void add_records(JitDump *dump, Jitdump *file, GArray *functions)
{
    JitIndexes *indexes = dump->indexes;
    const u8 *taken = file->rest.at;
    for (JitRecord record; jitdump_next(file, &record); taken = file->rest.at) {
        indexes->read += (u64)(file->rest.at - taken);
        record.time -= (u64)indexes->clock_offset;
        JitPlacement *loaded = intern(indexes->by_number, &record.number, sizeof record.number);
        if (record.type == JITDUMP_MOVE) {
            add_move(dump, &record, loaded);
        } else if (record.size) {
            const u64 offset = indexes->next_offset;
            const JitFunction function = {.symbol = {.raw_name = bytes_of_string(record.name),
                                                     .start = offset,
                                                     .size = record.size},
                                          .code = record.code,
                                          .loaded_at = record.address,
                                          .lines = record.lines,
                                          .lacks_frame_pointer =
                                              lacks_frame_pointer(dump, &record)};
            *loaded = (JitPlacement){.time = record.time,
                                     .address = record.address,
                                     .size = record.size,
                                     .offset = offset};
            g_array_append_val(functions, function);
            g_array_append_val(dump->placements, *loaded);
            indexes->next_offset = jit_offset_after(&function.symbol);
        }
    }
    indexes->whole_placements = dump->placements->len;
}

JitDump *jit_dump_parse(GBytes *bytes)
{
    Jitdump file;
    if (!jitdump_open(&file, bytes_view(bytes)))
        return NULL;
    JitDump *dump = g_new(JitDump, 1);
    *dump = (JitDump){.bytes = g_bytes_ref(bytes),
                      .machine = file.machine,
                      .has_own_clock = file.has_own_clock,
                      .opened_at = file.opened_at,
                      .functions = ARRAY_OF(JitFunction),
                      .placements = ARRAY_OF(JitPlacement),
                      .indexes = g_new0(JitIndexes, 1)};
    *dump->indexes = (JitIndexes){.inlined = intern_table_new(sizeof(Symbol)),
                                  .files = intern_table_new(sizeof(char *)),
                                  .file = file,
                                  .by_number = intern_table_new(sizeof(JitPlacement)),
                                  .later = POINTERS_FREED_BY(g_array_unref),
                                  .read = g_bytes_get_size(bytes) - cursor_left(&file.rest),
                                  .next_offset = JIT_FIRST_OFFSET};
    add_records(dump, &file, dump->functions);
    if (file.is_cut)
        add_cut_code(dump, &file, dump->indexes->next_offset);
    dump->is_damaged = file.is_damaged;
    dump->is_cut = file.is_cut;
    return dump;
}

void jit_dump_free(JitDump *dump)
{
    g_clear_pointer(&dump->indexes->by_address, g_tree_unref);
    intern_table_free(dump->indexes->inlined);
    intern_table_free(dump->indexes->files);
    intern_table_free(dump->indexes->by_number);
    g_ptr_array_unref(dump->indexes->later);
    arena_clear(&dump->indexes->arena);
    g_free(dump->indexes);
    g_array_unref(dump->functions);
    g_array_unref(dump->placements);
    g_bytes_unref(dump->bytes);
    g_free(dump);
}

void jit_dump_shift(JitDump *dump, i64 clock_offset)
{
    dump->indexes->clock_offset = clock_offset;
    dump->opened_at -= (u64)clock_offset;
    FOR_EACH(JitPlacement, placement, dump->placements)
        placement->time -= (u64)clock_offset;
}

void jit_dump_expect_more(JitDump *dump)
{
    g_array_set_size(dump->placements, dump->indexes->whole_placements);
    dump->is_cut = false;
    dump->is_growing = true;
}

void jit_dump_extend(JitDump *dump, Bytes longer)
{
    JitIndexes *indexes = dump->indexes;
    if (longer.size <= indexes->read)
        return;
    const size_t size = longer.size - indexes->read;
    Jitdump file = indexes->file;
    file.rest =
        cursor_over(bytes_of(arena_copy(&indexes->arena, longer.data + indexes->read, size), size),
                    file.rest.swap);
    g_autoptr(GArray) functions = ARRAY_OF(JitFunction);
    add_records(dump, &file, functions);
    if (functions->len)
        g_ptr_array_add(indexes->later, g_steal_pointer(&functions));
}

static int compare_to_function(const void *offset, const void *function)
{
    const Symbol *symbol = &((const JitFunction *)function)->symbol;
    return *(const u64 *)offset < symbol->start
               ? -1
               : *(const u64 *)offset - symbol->start >= symbol->size;
}

JitFunction *jit_dump_function(const JitDump *dump, u64 offset)
{
    const GPtrArray *later = dump->indexes->later;
    guint next = 0;
    for (guint high = later->len; next < high;) {
        const guint middle = next + (high - next) / 2;
        if (g_array_index((GArray *)later->pdata[middle], JitFunction, 0).symbol.start <= offset)
            next = middle + 1;
        else
            high = middle;
    }
    const GArray *all = next ? later->pdata[next - 1] : dump->functions;
    return all->len
               ? bsearch(&offset, all->data, all->len, sizeof(JitFunction), compare_to_function)
               : NULL;
}

static Scope scope_of(JitIndexes *indexes, const JitCall *call)
{
    const char **file = intern(indexes->files, call->file.data, call->file.size);
    *file =
        *file
            ?: text_printable(&indexes->arena, (const char *)intern_key(indexes->files, file).data);
    Symbol *symbol = call->name ? intern(indexes->inlined, call->name, strlen(call->name)) : NULL;
    if (symbol && !symbol->name)
        *symbol = (Symbol){.name = text_printable(&indexes->arena, call->name), .is_inlined = true};
    return (Scope){
        .symbol = symbol, .file = **file && call->line ? *file : NULL, .line = call->line};
}

u32 jit_dump_locate(JitDump *dump, u64 offset, bool with_inlines, Scope scopes[DEEPEST_INLINING])
{
    const JitFunction *function = jit_dump_function(dump, offset);
    if (!function)
        return 1;
    g_autoptr(GArray) calls = jit_lines_find(function->lines, offset - function->symbol.start);
    const u32 depth =
        MIN(calls->len, with_inlines && calls->len <= DEEPEST_INLINING ? calls->len : 1);
    for (u32 i = 0; i < depth; i++)
        scopes[i] = scope_of(dump->indexes, &g_array_index(calls, JitCall, i));
    return MAX(depth, 1);
}

u64 jit_dump_sole_offset(JitDump *dump, u64 address, u64 since, bool *is_reused)
{
    JitIndexes *indexes = dump->indexes;
    if (!indexes->by_address) {
        indexes->by_address = overlay_new();
        FOR_EACH(JitPlacement, code, dump->placements)
            if (code->offset && code->size != ALL_ADDRESSES)
                overlay_paint(indexes->by_address, &indexes->arena, code->address,
                              code->address + code->size, code);
    }
    const Layer *top = overlay_find(indexes->by_address, address).top;
    const JitPlacement *code = top ? top->item : NULL;
    *is_reused =
        top && (code->time >= since || dump->has_own_clock) && layer_find_beneath(top, address).top;
    return code && !*is_reused ? code->offset + (address - code->address) : 0;
}
